#include "weno/output/history.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <tuple>

#include "weno/case/names.hpp"

namespace spillway::weno {

History::History(std::filesystem::path path) : path_(std::move(path)) {
  descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail();
}

History::~History() { close(descriptor_); }

void History::add(const Moment& moment, double dt, const Totals& means) {
  std::string line = size_ == 0 ? "step,time,dt,mass,energy,kinetic_energy,enstrophy\n" : "";
  line += std::to_string(moment.step) + ',' + text_of(moment.time) + ',' + text_of(dt);
  for (const double mean : means) line += ',' + text_of(mean);
  append(line + '\n');
}

void History::sync() {
  if (fsync(descriptor_) != 0 && errno != EINVAL) fail();
}

void History::append(const std::string& line) {
  for (std::size_t done = 0; done < line.size();) {
    const ssize_t written = write(descriptor_, line.data() + done, line.size() - done);
    if (written < 0 && errno != EINTR) {
      const int cause = errno;
      std::ignore = ftruncate(descriptor_, size_);  // Half a row would read as a wrong number.
      errno = cause;
      fail();
    }
    done += std::max<ssize_t>(written, 0);
  }
  size_ += std::ssize(line);
}

void History::fail() const {
  const std::string cause = std::strerror(errno);
  throw FileError("cannot write \"" + path_.string() + "\": " + cause);
}

}  // namespace spillway::weno
