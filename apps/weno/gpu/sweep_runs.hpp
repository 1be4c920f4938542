#pragma once

// How a sweep's cells are dealt out to warps. Along y and z a lane keeps to its own line. Along x
// the lanes stand in a row, and the tile's rows, with their ghosts, are taken as one line.

#include <cstdint>

#include "weno/numerics/sweep.hpp"

namespace spillway::weno::gpu {

inline constexpr int lanes = 32;
inline constexpr int sweep_warps = 2;

/// How a sweep's work is shared among the warps.
struct Runs {
  std::int64_t columns;  ///< Groups of 32 lines; 1 along x.
  std::int64_t count;    ///< Runs in a column.
  int length;            ///< Cells in a run along y or z, and turns in a run along x.
};

/// Where a lane is. Its newest cell lies R beyond the one that it finishes.
template <int R, class Offset>
struct Cursor {
  Offset at;     ///< The offset of the newest cell.
  Offset along;  ///< That cell's place in its line, counting ghosts.
  int row = 0;   ///< Along x: the row in its plane.
  int turns;     ///< For which the lane has a cell to bring in.

  template <class T>
  __device__ Cursor(const Block<T>& block, int axis, const Runs& runs, std::int64_t warp,
                    int lane) {
    if (axis == 0) {
      const std::int64_t width = block.size[0] + 2 * R;
      const std::int64_t place = warp * (runs.length * lanes - 2 * R) + lane;
      const std::int64_t line = place / width;
      const std::int64_t plane = line / block.size[1];
      const std::int64_t left = width * block.size[1] * block.size[2] - place;
      along = static_cast<Offset>(place - line * width);
      row = static_cast<int>(line - plane * block.size[1]);
      at = static_cast<Offset>(block.offset({along - R, row, plane}));
      turns = static_cast<int>(smaller<std::int64_t>((left + lanes - 1) / lanes, runs.length));
      return;
    }
    const std::int64_t run = warp / runs.columns;
    const std::int64_t line = (warp - run * runs.columns) * lanes + lane;
    const std::int64_t other = line / block.size[0];
    const std::int64_t first = run * runs.length;
    const bool y = axis == 1;
    at = static_cast<Offset>(
        block.offset({line - other * block.size[0], y ? first - R : other, y ? other : first - R}));
    along = static_cast<Offset>(first);
    const auto cells = smaller<std::int64_t>(block.size[axis] - first, runs.length);
    turns = other < block.size[3 - axis] ? static_cast<int>(cells) + 2 * R : 0;
  }

  /// `stride` is that of the sweep's axis.
  template <class T>
  __device__ __forceinline__ void advance(const Block<T>& block, bool in_a_row, Offset stride) {
    at += in_a_row ? lanes : stride;
    along += in_a_row ? lanes : 1;
    const auto width = static_cast<Offset>(block.size[0]) + 2 * R;
#pragma unroll 1
    for (; in_a_row && along >= width; along -= width) {
      at += static_cast<Offset>(block.stride[1]) - width;
      if (++row < block.size[1]) continue;
      at += static_cast<Offset>(block.stride[2] - block.size[1] * block.stride[1]);
      row = 0;
    }
  }
};

/// The runs that end soonest, if `resident` warps run at once. Short runs repeat more of their
/// ends, and long ones leave the GPU half empty at the last.
template <int R, class T>
Runs plan_runs(const Sweep<T>& sweep, std::int64_t resident) {
  constexpr int longest = 128;
  const auto divide_up = [](std::int64_t a, std::int64_t b) { return (a + b - 1) / b; };
  const Cell& size = sweep.block.size;
  const bool in_a_row = sweep.axis == 0;
  const std::int64_t lines = size[0] * size[1] * size[2] / size[sweep.axis];
  const std::int64_t cells = in_a_row ? lines * (size[0] + 2 * R) - 2 * R : size[sweep.axis];
  Runs best{};
  std::int64_t least = INT64_MAX;
  for (int length = 1; length <= longest; ++length) {
    const Runs runs{in_a_row ? 1 : divide_up(lines, lanes),
                    divide_up(cells, in_a_row ? length * lanes - 2 * R : length), length};
    const std::int64_t time =
        divide_up(runs.columns * runs.count, resident) * (length + (in_a_row ? 1 : 2));
    if (time < least) {
      least = time;
      best = runs;
    }
  }
  return best;
}

}  // namespace spillway::weno::gpu
