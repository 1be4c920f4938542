#pragma once

#include <filesystem>
#include <functional>

#include "trace/trace.hpp"

namespace spillway::detail::trace {

/// One of Chrome's trace events.
struct Event {
  Args fields;  ///< `ph`, `pid`, `tid`, `ts`, `dur`, `cat` and `name`.
  Args args;
};

/// Calls `take` for each event after the one that marks the trace as ours. It streams, and throws
/// FileError for what is no whole trace of a known version.
void read_events(const std::filesystem::path& path, const std::function<void(Event&)>& take);

}  // namespace spillway::detail::trace
