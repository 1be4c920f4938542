#pragma once

// The plain values that the host and a running kernel both know.

#include "spillway/detail/kernel/std.hpp"
#include "spillway/shape.hpp"

namespace spillway::detail {

/// Reductions of every kind are arrays of these, so that adding them up is exact.
using Word = unsigned long long;  // NOLINT(google-runtime-int): the type of CUDA's atomics.

enum class Mode : std::uint8_t { read, write, update };
/// With `append`, the first word counts the others that are wanted, also if they do not fit.
enum class Combine : std::uint8_t { add, max, add_real, append };

/// The cells of one call of a kernel. All its arrays have the same strides, counted in cells.
struct Geometry {
  Box3 box;
  Index3 stride;

  [[nodiscard]] SPILLWAY_HOST_DEVICE std::int64_t offset(const Index3& cell) const {
    return (cell[0] - box.lo[0]) * stride[0] + (cell[1] - box.lo[1]) * stride[1] + cell[2] -
           box.lo[2];
  }
};

}  // namespace spillway::detail
