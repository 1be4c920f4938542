#pragma once

#include <array>

namespace spillway {

/// Arrays whose extents differ by at most this much on every axis may be used in one launch
/// without a mapping.
inline constexpr int max_stagger = 8;

/// Where an array's cells may go. Arrays used in one launch without a mapping agree on `ranks`.
struct Layout {
  /// The number of ranks along each axis. 0 lets the library choose; 1 forbids splitting the axis.
  std::array<int, 3> ranks = {0, 0, 0};

  /// False keeps the array, and whatever is computed from it, out of scratch files.
  bool scratch = true;
};

}  // namespace spillway
