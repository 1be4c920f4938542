#pragma once

// What a file system does for a program that only copies.

#include <cstdint>
#include <filesystem>
#include <string>

namespace spillway::bench {

/// A new folder, removed with its content on destruction.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::filesystem::path& parent);
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  [[nodiscard]] std::filesystem::path operator/(const std::string& name) const {
    return path_ / name;
  }

 private:
  std::filesystem::path path_;
};

struct Baseline {
  double rate = 0;  ///< GB/s of data, each byte read once and written once.
  std::string method;
};

/// Throws Skip if `folder` has too little room.
void require_space(const std::filesystem::path& folder, std::uint64_t bytes);

/// `bytes` is a multiple of 8 MiB, here and below.
void write_noise(const std::filesystem::path& path, std::uint64_t bytes, int threads);

/// The fastest of several ways to copy `from` to a new file `to`, which is removed again. All
/// is read, and one `part` in so many is written.
[[nodiscard]] Baseline best_copy(const std::filesystem::path& from, const std::filesystem::path& to,
                                 int threads, int part = 1);

/// The fastest of several ways to read a file from the disk and write it back.
[[nodiscard]] Baseline best_disk_rewrite(const std::filesystem::path& folder, std::uint64_t bytes);

[[nodiscard]] bool same_content(const std::filesystem::path& a, const std::filesystem::path& b,
                                int threads);

}  // namespace spillway::bench
