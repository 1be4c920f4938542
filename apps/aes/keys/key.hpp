#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

#include "aes/cipher/segment.hpp"
#include "aes/keys/secret.hpp"

namespace spillway::aes {

/// An AES key, wiped on destruction.
class Key {
 public:
  /// Throws UsageError unless there are 16, 24 or 32 bytes.
  explicit Key(std::span<const std::uint8_t> bytes);

  /// Reads 32, 48 or 64 hex digits as any editor saves them, or 16, 24 or 32 raw bytes.
  /// Throws FileError, whose text never shows the content.
  [[nodiscard]] static Key read(const std::filesystem::path& path);

  [[nodiscard]] std::span<const std::uint8_t> bytes() const { return {bytes_.data(), size_}; }

 private:
  Wiped<std::array<std::uint8_t, 32>> bytes_;
  std::size_t size_;
};

/// A line of hex digits with a new random key.
[[nodiscard]] Secret new_key_file(int bits);

/// From 32 hex digits. Throws UsageError.
[[nodiscard]] Counter parse_counter(std::string_view hex);

}  // namespace spillway::aes
