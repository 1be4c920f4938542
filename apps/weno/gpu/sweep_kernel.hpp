#pragma once

// Each warp works alone, through a ring of cells in shared memory, and so never waits for another.
// At each turn its lanes bring in 32 cells, find the flux through the 32 faces whose stencils those
// complete, and finish the cells before those faces. Along y and z a lane keeps to its own line.
// Along x the lanes stand in a row, and the tile's rows, with their ghosts, are taken as one line.

#include <cstdint>

#include "spillway/block_log.hpp"
#include "weno/gpu/prefetch.hpp"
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
template <int R>
struct Cursor {
  std::int64_t at;     ///< The offset of the newest cell.
  std::int64_t along;  ///< Along x: that cell's place in its row, counting ghosts.
  int row;             ///< Along x: the row in its plane.
  int turns;           ///< For which the lane has a cell to bring in.

  template <class T>
  __device__ Cursor(const Sweep<T>& sweep, const Runs& runs, std::int64_t warp, int lane) {
    const Block<T>& block = sweep.block;
    if (sweep.axis == 0) {
      const std::int64_t width = block.size[0] + 2 * R;
      const std::int64_t place = warp * (runs.length * lanes - 2 * R) + lane;
      const std::int64_t line = place / width;
      const std::int64_t plane = line / block.size[1];
      const std::int64_t left = width * block.size[1] * block.size[2] - place;
      along = place - line * width;
      row = static_cast<int>(line - plane * block.size[1]);
      at = block.offset({along - R, row, plane});
      turns = static_cast<int>(smaller<std::int64_t>((left + lanes - 1) / lanes, runs.length));
      return;
    }
    const std::int64_t run = warp / runs.columns;
    const std::int64_t line = (warp - run * runs.columns) * lanes + lane;
    const std::int64_t other = line / block.size[0];
    const std::int64_t first = run * runs.length;
    const bool y = sweep.axis == 1;
    at = block.offset({line - other * block.size[0], y ? first - R : other, y ? other : first - R});
    along = row = 0;
    const auto cells = smaller<std::int64_t>(block.size[sweep.axis] - first, runs.length);
    turns = other < block.size[3 - sweep.axis] ? static_cast<int>(cells) + 2 * R : 0;
  }

  template <class T>
  __device__ void advance(const Sweep<T>& sweep) {
    const Block<T>& block = sweep.block;
    if (sweep.axis != 0) {
      at += block.stride[sweep.axis];
      return;
    }
    const std::int64_t width = block.size[0] + 2 * R;
    at += lanes;
    for (along += lanes; along >= width; along -= width) {
      at += block.stride[1] - width;
      if (++row < block.size[1]) continue;
      at += block.stride[2] - block.size[1] * block.stride[1];
      row = 0;
    }
  }
};

/// Blocks on a multiprocessor: as many as leave the flux enough registers not to spill.
template <int R, class T>
inline constexpr int sweep_blocks = sizeof(T) == 4 || R == 2 ? 8 : (R == 3 ? 6 : 4);

/// Up to order 5, choosing the weights at run time costs a sixth of the speed, so `W` fixes them.
/// Even an unused log makes order 5 spill registers, so only a `Logged` kernel has the code for it.
template <int R, class T, Weights W, bool Logged>
__global__ void __launch_bounds__(sweep_warps* lanes, sweep_blocks<R, T>)
    sweep_kernel(const __grid_constant__ Sweep<T> sweep, const Runs runs, const BlockLog log) {
  constexpr int ring = 2 * R * lanes;
  constexpr bool loads_early = R == 3;  // The others have no registers to spare.
  __shared__ T rings[sweep_warps][sweep_fields][ring];
  const Block<T>& block = sweep.block;
  const int lane = static_cast<int>(threadIdx.x);
  const std::int64_t warp = std::int64_t{blockIdx.x} * sweep_warps + threadIdx.y;
  if constexpr (Logged) log.begin([&] { return warp < runs.columns * runs.count; });
  if (warp >= runs.columns * runs.count) return;
  const bool in_a_row = sweep.axis == 0;
  Cursor<R> cursor(sweep, runs, warp, lane);
  const int turns = __shfl_sync(~0U, cursor.turns, 0);
  const std::int64_t lag = R * block.stride[sweep.axis];

  FluxSettings<T> settings = sweep.flux;
  if (R <= 3) settings.weights = W;

  State<T> newest = {1, 0, 0, 0, 1};
  if (cursor.turns > 0) newest = block.state(cursor.at);
  State<T> previous = {};
  int slot = lane;
  for (int turn = 0; turn < turns; ++turn) {
    const auto fields = sweep_fields_of(newest, sweep.flux.gamma);
    WENO_UNROLL
    for (int field = 0; field < sweep_fields; ++field)
      rings[threadIdx.y][field][slot] = fields[field];
    __syncwarp();

    const std::int64_t at = cursor.at - lag;
    const bool finishes =
        turn < cursor.turns &&
        (in_a_row ? cursor.along >= 2 * R && turn * lanes + lane >= 2 * R : turn >= 2 * R);
    cursor.advance(sweep);
    const bool goes_on = turn + 1 < cursor.turns;
    if (goes_on && loads_early) newest = block.state(cursor.at);
    if (goes_on && !loads_early) prefetch(block.q, block.axes, cursor.at);
    if (finishes && !sweep.first()) prefetch(block.next, block.axes, at);
    if (finishes && sweep.last()) prefetch(block.base, block.axes, at);

    const T* stencil[2 * R];
    WENO_UNROLL
    for (int s = 0; s < 2 * R; ++s) {
      const int place = slot - (2 * R - 1 - s) * (in_a_row ? 1 : lanes);
      stencil[s] = &rings[threadIdx.y][0][place < 0 ? place + ring : place];
    }
    const auto cells = [&](int s, int field) { return stencil[s][field * ring]; };
    State<T> flux = {};
    // In the first turn of a row some lanes have no stencil yet, and their flux goes unused.
    if (in_a_row || turn >= 2 * R - 1) flux = face_flux<R, T>(cells, settings);

    if (goes_on && !loads_early) newest = block.state(cursor.at);
    State<T> inflow = previous;
    if (in_a_row) {
      WENO_UNROLL
      for (int k = 0; k < 5; ++k) {
        inflow[k] = __shfl_sync(~0U, lane == lanes - 1 ? previous[k] : flux[k], lane + lanes - 1);
      }
    }
    if (finishes) {
      State<T> so_far = {};
      State<T> base = {};
      WENO_UNROLL
      for (int k = 0; k < 5; ++k) {
        if (has_component(block.axes, k) && !sweep.first()) so_far[k] = block.next[k][at];
        if (has_component(block.axes, k) && sweep.last()) base[k] = block.base[k][at];
      }
      WENO_UNROLL
      for (int k = 0; k < 5; ++k) {
        if (!has_component(block.axes, k)) continue;
        block.next[k][at] = sweep.result(inflow[k], flux[k], so_far[k], cells(R - 1, k), base[k]);
      }
    }
    previous = flux;
    slot = slot + lanes < ring ? slot + lanes : lane;
    __syncwarp();
  }
  if constexpr (Logged) log.end();
}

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
