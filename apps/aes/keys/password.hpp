#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "aes/keys/secret.hpp"
#include "spillway/runtime.hpp"

namespace spillway::aes {

/// Where a password is, in the words of `openssl enc -pass`.
struct PasswordSource {
  enum class Kind : std::uint8_t { file, variable, standard_input };
  Kind kind = Kind::file;
  std::string name;

  /// Throws UsageError, which does not repeat the text: it may be the password.
  [[nodiscard]] static PasswordSource parse(const std::string& text);
};

/// The bytes that openssl would take. Collective; standard input is rank 0's.
[[nodiscard]] Secret read_password(Runtime& runtime, const PasswordSource& source);

/// In words, what the password holds that an editor has put there unseen, if anything.
[[nodiscard]] std::optional<std::string> unseen_part_of(const Secret& password);

}  // namespace spillway::aes
