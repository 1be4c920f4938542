#include "io/file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "base/file_size_limit.hpp"
#include "base/text.hpp"
#include "spillway/size.hpp"

namespace spillway::detail {
namespace {

void require_allowed_size(const std::string& label, std::uint64_t bytes) {
  if (const std::uint64_t limit = file_size_limit(); bytes > limit) {
    throw FileError(
        fmt::format("cannot write {}: it needs {}, but files are limited to {} (ulimit -f)", label,
                    format_bytes(bytes), format_bytes(limit)));
  }
}

}  // namespace

FileError system_error(std::string_view verb, const std::string& what, int number) {
  return FileError{
      fmt::format("cannot {} {}: {}", verb, what, std::generic_category().message(number))};
}

std::string in_quotes(const std::filesystem::path& path) { return '"' + path.string() + '"'; }

std::filesystem::path resolved(const std::filesystem::path& path) {
  std::error_code error;
  const auto plain =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  return error ? path : plain;
}

std::uint64_t free_space(const std::filesystem::path& path) {
  struct statfs facts{};
  if (statfs(path.c_str(), &facts) != 0 || facts.f_blocks == 0) return UINT64_MAX / 2;
  return static_cast<std::uint64_t>(geteuid() == 0 ? facts.f_bfree : facts.f_bavail) *
         facts.f_bsize;
}

bool is_in_memory(const std::filesystem::path& path) {
  struct statfs facts{};
  return statfs(path.c_str(), &facts) == 0 &&
         (std::cmp_equal(facts.f_type, TMPFS_MAGIC) || std::cmp_equal(facts.f_type, RAMFS_MAGIC));
}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), label_(std::move(other.label_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(label_, other.label_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

File File::open_to_read(const std::filesystem::path& path) {
  const std::string label = in_quotes(path);
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) throw system_error("open", label, errno);
  File file(descriptor, label);
  const mode_t mode = file.status().st_mode;
  if (!S_ISREG(mode)) {
    throw FileError(fmt::format(
        "{}{}", label, S_ISDIR(mode) ? " is a folder, not a file" : " is not a regular file"));
  }
  fcntl(descriptor, F_SETFL, 0);
  return file;
}

struct stat File::status() const {
  struct stat facts{};
  if (fstat(descriptor_, &facts) != 0) throw system_error("examine", label_, errno);
  return facts;
}

std::filesystem::path File::proc_path() const {
  return fmt::format("/proc/{}/fd/{}", getpid(), descriptor_);
}

void File::read(std::uint64_t offset, std::byte* to, std::size_t bytes) const {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t got =
        pread(descriptor_, to + done, bytes - done, static_cast<off_t>(offset + done));
    if (got == 0)
      throw FileError(fmt::format("{} is truncated: it has no byte {}", label_, offset + done));
    if (got < 0 && errno != EINTR) throw system_error("read", label_, errno);
    if (got > 0) done += got;
  }
}

void File::write(std::uint64_t offset, const std::byte* from, std::size_t bytes) const {
  require_allowed_size(label_, offset + bytes);
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t put =
        pwrite(descriptor_, from + done, bytes - done, static_cast<off_t>(offset + done));
    if (put < 0 && errno != EINTR) throw system_error("write", label_, errno);
    if (put > 0) done += put;
  }
}

void File::grow(std::uint64_t bytes) const {
  require_allowed_size(label_, bytes);
  const struct stat facts = status();
  const std::uint64_t held = std::uint64_t{512} * facts.st_blocks;
  if (const std::uint64_t room = free_space(proc_path()); bytes > held + room) {
    throw FileError(fmt::format("{} (it needs {}, and there is room for {})",
                                system_error("write", label_, ENOSPC).what(), format_bytes(bytes),
                                format_bytes(held + room)));
  }
  // In memory, one thread would do here what the writers do in parallel.
  if (bytes > 0 && !is_in_memory(proc_path()) &&
      fallocate(descriptor_, 0, 0, static_cast<off_t>(bytes)) != 0 &&
      (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)) {
    throw system_error("write", label_, errno);
  }
  if (std::cmp_less(facts.st_size, bytes) &&
      ftruncate(descriptor_, static_cast<off_t>(bytes)) != 0) {
    throw system_error("write", label_, errno);
  }
}

void File::sync() const {
  if (fsync(descriptor_) != 0 && errno != EINVAL) throw system_error("write", label_, errno);
}

void File::finish() {
  sync();
  if (close(std::exchange(descriptor_, -1)) != 0) throw system_error("write", label_, errno);
}

}  // namespace spillway::detail
