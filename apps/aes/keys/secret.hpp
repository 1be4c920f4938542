#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <string>
#include <string_view>
#include <type_traits>

namespace spillway::aes {

/// A value that is overwritten on destruction.
template <class T>
struct Wiped : T {
  static_assert(std::is_trivially_copyable_v<T>);
  Wiped() : T{} {}
  Wiped(const Wiped&) = default;
  Wiped& operator=(const Wiped&) = default;
  ~Wiped() { explicit_bzero(static_cast<T*>(this), sizeof(T)); }
};

inline constexpr std::size_t longest_secret = 1024;

/// The content of a key file, or a password. It has room to notice one that is too long.
struct Secret {
  Wiped<std::array<std::uint8_t, longest_secret + 1>> bytes;
  std::size_t size = 0;

  [[nodiscard]] std::string_view text() const {
    return {reinterpret_cast<const char*>(bytes.data()), size};
  }
};

enum class Reading : std::uint8_t { all, first_line };

/// Reads through no buffer, and takes nothing past the end of a first line. Throws FileError.
[[nodiscard]] Secret read_secret(int descriptor, const std::string& label, Reading how);
[[nodiscard]] Secret read_secret(const std::filesystem::path& path, const std::string& label,
                                 Reading how);

}  // namespace spillway::aes
