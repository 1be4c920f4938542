#pragma once

#include <exception>
#include <functional>

#include "spillway/runtime.hpp"

namespace spillway {

/// A whole `main`: starts MPI and a runtime with the flags in `argv`, which it removes, and calls
/// `body`. An exception on any rank ends them all with one message. Returns the exit status.
[[nodiscard]] int run(int& argc, char** argv, const std::function<void(Runtime&)>& body);

/// The exit status for `error`: 2 for a UsageError, and otherwise 1. With `print`, also says it on
/// standard error.
[[nodiscard]] int exit_status(const std::exception_ptr& error, bool print);

}  // namespace spillway
