#pragma once

#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <string>
#include <system_error>

#include "spillway/error.hpp"

namespace spillway::aes {

/// Closes a file descriptor on destruction.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

/// A path as messages show it.
[[nodiscard]] inline std::string label_of(const std::filesystem::path& path) {
  return '"' + path.string() + '"';
}

/// For a system call that has just failed.
[[nodiscard]] inline FileError cannot(const char* verb, const std::string& label) {
  const std::string cause = std::generic_category().message(errno);
  return FileError{std::string("cannot ") + verb + ' ' + label + ": " + cause};
}

}  // namespace spillway::aes
