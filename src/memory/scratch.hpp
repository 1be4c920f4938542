#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>
#include <set>

#include "io/file.hpp"

namespace spillway::detail {

/// `wanted` if it is given, and then it must be a writable folder. Otherwise the first of $TMPDIR,
/// /var/tmp, /tmp and the working folder that is writable and on a disk, or else an empty path.
[[nodiscard]] std::filesystem::path choose_scratch_folder(
    const std::optional<std::filesystem::path>& wanted);

/// Pages in one file that has no name, so that it ends with the process however that ends.
/// It goes round the page cache where it can: the cache would spend the memory that is short.
/// Any thread may use it.
class Scratch {
 public:
  Scratch(std::filesystem::path folder, std::size_t page_bytes)
      : folder_(std::move(folder)), page_bytes_(page_bytes) {}

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] std::uint64_t bytes_written() const { return written_; }

  /// The most that it could hold now.
  [[nodiscard]] std::uint64_t capacity() const;

  /// The offset of an unused page.
  [[nodiscard]] std::uint64_t take();
  void give_back(std::uint64_t page);

  // These two work on bytes within one page.

  /// Reads to the same place in `page`, a whole host page, and may overwrite the rest of it.
  void read(std::uint64_t offset, std::size_t bytes, std::byte* page) const;
  void write(std::uint64_t offset, const std::byte* from, std::size_t bytes);

 private:
  void create();

  std::filesystem::path folder_;
  std::size_t page_bytes_;
  mutable std::mutex mutex_;
  File cached_;
  File direct_;
  std::uint64_t size_ = 0;
  std::set<std::uint64_t> free_;
  std::atomic<std::uint64_t> written_ = 0;
};

}  // namespace spillway::detail
