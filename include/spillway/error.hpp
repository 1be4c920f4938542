#pragma once

#include <stdexcept>

namespace spillway {

/// The base of everything the library throws. A collective call that fails on one rank throws the
/// same type with the same text on every rank.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A wrong option or argument.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// A file that cannot be read, understood or written.
class FileError : public Error {
 public:
  using Error::Error;
};

/// Work that does not fit a memory budget. The text names the budget that it needs.
class BudgetError : public Error {
 public:
  using Error::Error;
};

/// A kernel has read outside its declared reach, and `Options::check_bounds` has seen it.
class BoundsError : public Error {
 public:
  using Error::Error;
};

/// A failure of the GPU, its driver, or a kernel or callback that ran on the device.
class DeviceError : public Error {
 public:
  using Error::Error;
};

}  // namespace spillway
