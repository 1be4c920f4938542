#include "aes/files/stream.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <chrono>

namespace spillway::aes {
namespace {

int open_stream(const std::filesystem::path& path, int standard, const std::string& label) {
  const int descriptor =
      path == "-"
          ? fcntl(standard, F_DUPFD_CLOEXEC, 0)
          : open(path.c_str(), (standard == STDIN_FILENO ? O_RDONLY : O_WRONLY) | O_CLOEXEC);
  if (descriptor < 0) throw cannot("open", label);
  fcntl(descriptor, F_SETPIPE_SZ, static_cast<int>(MiB));  // Only speed depends on it.
  return descriptor;
}

std::optional<FileStamp> stamp_if_regular(int descriptor) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FileStamp::of(status);
}

}  // namespace

bool is_stream(const std::filesystem::path& path) {
  struct stat status{};
  return path == "-" || (stat(path.c_str(), &status) == 0 &&
                         (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode)));
}

InputStream::InputStream(const std::filesystem::path& path)
    : label_(path == "-" ? "standard input" : label_of(path)),
      descriptor_(open_stream(path, STDIN_FILENO, label_)),
      stamp_(stamp_if_regular(descriptor_.get())) {}

std::size_t InputStream::read(std::span<std::byte> to, std::size_t least,
                              const std::function<bool()>& wanted) {
  using Clock = std::chrono::steady_clock;
  auto deadline = Clock::time_point::max();
  std::size_t done = 0;
  while (done < to.size() && !ended_ && wanted() && Clock::now() < deadline) {
    pollfd watched{descriptor_.get(), POLLIN, 0};
    if (poll(&watched, 1, done >= least ? 1 : 50) <= 0) {
      if (done >= least) break;
      continue;
    }
    const ssize_t got = ::read(descriptor_.get(), to.data() + done, to.size() - done);
    if (got < 0 && errno != EINTR && errno != EAGAIN) throw cannot("read", label_);
    ended_ = got == 0;
    if (got > 0) done += got;
    if (done >= least) deadline = std::min(deadline, Clock::now() + std::chrono::milliseconds(10));
  }
  if (ended_ && stamp_ != stamp_if_regular(descriptor_.get())) {
    throw FileError(label_ + " was changed while it was being read");
  }
  return done;
}

OutputStream::OutputStream(const std::filesystem::path& path)
    : label_(path == "-" ? "standard output" : label_of(path)),
      descriptor_(open_stream(path, STDOUT_FILENO, label_)) {}

void OutputStream::write(std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t put = ::write(descriptor_.get(), bytes.data(), bytes.size());
    if (put >= 0) {
      bytes = bytes.subspan(put);
    } else if (errno == EAGAIN) {
      pollfd watched{descriptor_.get(), POLLOUT, 0};
      poll(&watched, 1, -1);
    } else if (errno != EINTR) {
      throw cannot("write", label_);
    }
  }
}

void OutputStream::sync() const {
  if (stamp_if_regular(descriptor_.get()) && fsync(descriptor_.get()) != 0 && errno != EINVAL) {
    throw cannot("write", label_);
  }
}

}  // namespace spillway::aes
