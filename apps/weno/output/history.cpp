#include "weno/output/history.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <tuple>

#include "spillway/error.hpp"
#include "weno/case/names.hpp"

namespace spillway::weno {

namespace {

constexpr const char* header = "step,time,dt,mass,energy,kinetic_energy,enstrophy";

std::string row_start(const Moment& moment) {
  return std::to_string(moment.step) + ',' + text_of(moment.time) + ',';
}

/// The length of the file up to the end of the row for `moment`, or 0.
std::int64_t length_through(const std::filesystem::path& path, const Moment& moment) {
  std::ifstream file(path, std::ios::binary);
  const std::string wanted = row_start(moment);
  for (std::string line; std::getline(file, line) && !file.eof();) {
    if (line.starts_with(wanted)) return file.tellg();
  }
  return 0;
}

/// The length of the heading and the whole rows before `step`.
std::int64_t length_before(const std::filesystem::path& path, std::int64_t step) {
  std::ifstream file(path, std::ios::binary);
  std::int64_t length = 0;
  for (std::string line; std::getline(file, line) && !file.eof(); length = file.tellg()) {
    if (length > 0 && std::strtoll(line.c_str(), nullptr, 10) >= step) break;
  }
  return length;
}

}  // namespace

History::History(std::filesystem::path path, const Moment& start) : path_(std::move(path)) {
  if (start.step > 0) size_ = length_through(path_, start);
  if (size_ > 0) kept_step_ = start.step;
  open_and_cut();
}

History::History(std::filesystem::path path, std::int64_t step)
    : path_(std::move(path)), size_(length_before(path_, step)) {
  open_and_cut();
}

void History::open_and_cut() {
  descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail();
  std::ignore = ftruncate(descriptor_, size_);  // A pipe or a device has no length.
}

History::~History() { close(descriptor_); }

void History::add(const Moment& moment, double dt, const Totals& means) {
  if (moment.step == kept_step_) return;
  std::string line = size_ == 0 ? std::string(header) + '\n' : "";
  line += row_start(moment) + text_of(dt);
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
