#include "io/writer.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "spillway/size.hpp"

namespace spillway::detail {
namespace {

constexpr std::size_t large_write = 256 * KiB;
constexpr int populate_for_writing = 23;  // MADV_POPULATE_WRITE, which older headers lack.

}  // namespace

Writer::Writer(const std::filesystem::path& location, const std::string& label) {
  // On a file that can be read, NFS rewrites whole pages and loses the bytes of a neighbouring
  // rank. A file in memory is mapped, because writes to it take turns and page faults do not.
  const bool in_memory = is_in_memory(location);
  const int descriptor = open(location.c_str(), (in_memory ? O_RDWR : O_WRONLY) | O_CLOEXEC);
  if (descriptor < 0) throw system_error("write", label, errno);
  file_ = File(descriptor, label);
  const std::uint64_t bytes = file_.size();
  if (!in_memory || bytes < large_write) return;
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (start != MAP_FAILED) mapping_ = {static_cast<std::byte*>(start), bytes};
}

Writer::~Writer() {
  if (!mapping_.empty()) munmap(mapping_.data(), mapping_.size());
}

void Writer::write(std::uint64_t offset, const std::byte* from, std::size_t bytes) const {
  if (bytes >= large_write && write_mapped(offset, from, bytes)) return;
  file_.write(offset, from, bytes);
  if (bytes >= large_write) {  // Start the disk now, so that the closing sync has little left.
    sync_file_range(file_.descriptor(), static_cast<off_t>(offset), static_cast<off_t>(bytes),
                    SYNC_FILE_RANGE_WRITE);
  }
}

bool Writer::write_mapped(std::uint64_t offset, const std::byte* from, std::size_t bytes) const {
  if (mapping_.empty()) return false;
  const std::size_t lead = offset % getpagesize();
  std::byte* pages = mapping_.data() + offset - lead;
  // Where a store to a full file system would raise SIGBUS, this returns an error.
  if (madvise(pages, lead + bytes, populate_for_writing) != 0) return false;
  std::memcpy(pages + lead, from, bytes);
  madvise(pages, lead + bytes, MADV_DONTNEED);  // The file keeps the data; the process stays small.
  return true;
}

}  // namespace spillway::detail
