#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "spillway/error.hpp"

namespace spillway::detail {

/// `cannot <verb> <what>: <the system's words for number>`.
[[nodiscard]] FileError system_error(std::string_view verb, const std::string& what, int number);

/// A path as messages show it.
[[nodiscard]] std::string in_quotes(const std::filesystem::path& path);

/// Absolute and without links, as far as the path exists.
[[nodiscard]] std::filesystem::path resolved(const std::filesystem::path& path);

/// What can still be written to the file system that holds `path`.
[[nodiscard]] std::uint64_t free_space(const std::filesystem::path& path);
[[nodiscard]] bool is_in_memory(const std::filesystem::path& path);

/// An open file. Several threads may read and write it at once. Failures are FileErrors.
class File {
 public:
  File() = default;

  /// Takes over `descriptor`. `label` stands for the file in messages.
  File(int descriptor, std::string label) : descriptor_(descriptor), label_(std::move(label)) {}
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  /// Refuses all but regular files, without blocking on a pipe.
  [[nodiscard]] static File open_to_read(const std::filesystem::path& path);

  explicit operator bool() const { return descriptor_ >= 0; }
  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::string& label() const { return label_; }
  [[nodiscard]] struct stat status() const;
  [[nodiscard]] std::uint64_t size() const { return status().st_size; }

  /// A path that reaches the file even if it has no name.
  [[nodiscard]] std::filesystem::path proc_path() const;

  void read(std::uint64_t offset, std::byte* to, std::size_t bytes) const;
  void write(std::uint64_t offset, const std::byte* from, std::size_t bytes) const;

  /// Makes the file `bytes` long, and claims the space now where the file system can.
  void grow(std::uint64_t bytes) const;

  void sync() const;

  /// Syncs and closes, checking both.
  void finish();

 private:
  int descriptor_ = -1;
  std::string label_;
};

}  // namespace spillway::detail
