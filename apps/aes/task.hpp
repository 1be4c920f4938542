#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace spillway::aes {

enum class Action : std::uint8_t { encrypt, decrypt, verify };

/// Bytes of the plaintext.
struct Range {
  std::uint64_t offset = 0;
  std::optional<std::uint64_t> length;  ///< Empty is to the end.
};

/// What is to be done with which files. A path of `-` is standard input or output.
struct Task {
  Action action = Action::encrypt;
  std::filesystem::path input;
  std::filesystem::path output{};
  std::optional<Range> range{};
  std::filesystem::path secret_file{};  ///< Never to be replaced.
  bool force = false;

  [[nodiscard]] bool encrypts() const { return action == Action::encrypt; }
  [[nodiscard]] bool writes() const { return action != Action::verify; }
};

}  // namespace spillway::aes
