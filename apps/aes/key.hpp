#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

namespace spillway::aes {

/// An AES key, wiped on destruction.
class Key {
 public:
  /// Throws UsageError unless there are 16, 24 or 32 bytes.
  explicit Key(std::span<const std::uint8_t> bytes);
  Key(const Key&) = default;
  Key& operator=(const Key&) = default;
  ~Key();

  /// Reads 32, 48 or 64 hex digits as any editor saves them, or 16, 24 or 32 raw bytes.
  /// Throws FileError, whose text never shows the content.
  [[nodiscard]] static Key read(const std::filesystem::path& path);

  [[nodiscard]] std::span<const std::uint8_t> bytes() const { return {bytes_.data(), size_}; }

 private:
  std::array<std::uint8_t, 32> bytes_{};
  std::size_t size_;
};

/// The 128-bit counter of CTR mode, which wraps to zero.
struct Counter {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  /// From 32 hex digits. Throws UsageError.
  [[nodiscard]] static Counter parse(std::string_view hex);

  [[nodiscard]] constexpr Counter plus(std::uint64_t blocks) const {
    return {high + (low + blocks < low ? 1 : 0), low + blocks};
  }
};

}  // namespace spillway::aes
