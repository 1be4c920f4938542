#pragma once

#include <sys/resource.h>

#include <cstdint>

namespace spillway::detail {

/// What `ulimit -f` allows a file. A write past it raises a signal that ends the process, and the
/// library leaves signals to the program, so it asks first.
[[nodiscard]] inline std::uint64_t file_size_limit() {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

}  // namespace spillway::detail
