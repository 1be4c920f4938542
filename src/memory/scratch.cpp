#include "memory/scratch.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "base/box.hpp"
#include "base/machine.hpp"
#include "base/text.hpp"
#include "spillway/size.hpp"

namespace spillway::detail {
namespace {

namespace fs = std::filesystem;

FileError with_advice(const FileError& error) {
  return FileError{
      fmt::format("{}.\nName a larger disk with --scratch, or raise --host-memory.", error.what())};
}

/// 0 if files can be made in `folder`, or else why not.
int obstacle(const fs::path& folder) {
  return access((folder / ".").c_str(), W_OK | X_OK) == 0 ? 0 : errno;
}

}  // namespace

fs::path choose_scratch_folder(const std::optional<fs::path>& wanted) {
  if (wanted) {
    if (const int number = obstacle(*wanted); number != 0) {
      throw system_error("use the scratch folder", in_quotes(*wanted), number);
    }
    return fs::absolute(*wanted);
  }
  for (const char* folder :
       {static_cast<const char*>(std::getenv("TMPDIR")), "/var/tmp", "/tmp", "."}) {
    if (folder != nullptr && *folder != '\0' && obstacle(folder) == 0 && !is_in_memory(folder)) {
      return fs::absolute(folder);
    }
  }
  return {};
}

std::uint64_t Scratch::capacity() const {
  const std::scoped_lock lock(mutex_);
  return folder_.empty() ? 0 : size_ + free_space(folder_);
}

void Scratch::create() {
  if (folder_.empty()) {
    throw BudgetError(
        "the data is larger than the host budget, and no disk was found for scratch files.\n"
        "Name a folder with --scratch, or raise --host-memory.");
  }
  const std::string label = "a scratch file in " + in_quotes(folder_);
  int descriptor = open(folder_.c_str(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
  if (descriptor < 0) {
    std::string name = folder_ / "spillway-scratch-XXXXXX";
    descriptor = mkostemp(name.data(), O_CLOEXEC);
    if (descriptor < 0) throw system_error("create", label, errno);
    unlink(name.c_str());
  }
  cached_ = File(descriptor, label);
  posix_fadvise(descriptor, 0, 0, POSIX_FADV_RANDOM);
  // Lustre takes direct transfers only in whole pages of memory, which may have 64 KiB.
  if (page_bytes_ < memory_page_bytes()) return;
  direct_ = File(open(cached_.proc_path().c_str(), O_RDWR | O_DIRECT | O_CLOEXEC), label);
}

std::uint64_t Scratch::take() {
  const std::scoped_lock lock(mutex_);
  if (!cached_) create();
  if (free_.empty()) {
    // In large steps, because growing waits for the writes in flight.
    const std::uint64_t ample = std::min({size_ / 2, 2 * GiB, free_space(folder_) / 2});
    std::uint64_t size = size_ + std::max<std::uint64_t>(ample / page_bytes_, 1) * page_bytes_;
    try {
      cached_.grow(size);
    } catch (const FileError&) {
      size = size_ + page_bytes_;
      try {
        cached_.grow(size);
      } catch (const FileError& error) {
        throw with_advice(error);
      }
    }
    for (; size_ < size; size_ += page_bytes_) free_.insert(free_.end(), size_);
  }
  return free_.extract(free_.begin()).value();
}

void Scratch::give_back(std::uint64_t page) {
  const std::scoped_lock lock(mutex_);
  free_.insert(page);
}

void Scratch::read(std::uint64_t offset, std::size_t bytes, std::byte* page) const {
  if (!direct_) return cached_.read(offset, page + offset % page_bytes_, bytes);
  const std::uint64_t sector = memory_page_bytes();
  const std::uint64_t begin = offset / sector * sector;
  direct_.read(begin, page + begin % page_bytes_, round_up(offset + bytes, sector) - begin);
}

void Scratch::write(std::uint64_t offset, const std::byte* from, std::size_t bytes) {
  written_ += bytes;
  const std::uint64_t sector = memory_page_bytes();
  const std::uint64_t begin = round_up(offset, sector);
  const std::uint64_t end = (offset + bytes) / sector * sector;
  const bool aligned = (reinterpret_cast<std::uintptr_t>(from) - offset) % sector == 0;
  try {
    if (!direct_ || !aligned || begin >= end) return cached_.write(offset, from, bytes);
    // Only whole sectors can go directly. The kernel keeps the two ways coherent.
    cached_.write(offset, from, begin - offset);
    direct_.write(begin, from + (begin - offset), end - begin);
    cached_.write(end, from + (end - offset), offset + bytes - end);
  } catch (const FileError& error) {  // Not every file system lets space be claimed ahead.
    throw with_advice(error);
  }
}

}  // namespace spillway::detail
