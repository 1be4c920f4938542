#pragma once

// Star stencils of five fields that are worked out once for each cell. A block of threads marches
// along z. Each thread keeps its own column in registers, and finds its neighbours along x and y in
// a plane in shared memory. The next plane is copied there while it works.

#include <cstdint>

#include "weno/gpu/patches.hpp"
#include "weno/gpu/prefetch.hpp"

namespace spillway::weno::gpu {

/// A block's shared memory. For the work of a `Stage`, a cell's `q` and `base` come through it too.
template <int R, class T, bool Stage>
struct StarPatch {
  static constexpr int width = 32;
  static constexpr int height = 4;
  static constexpr int threads = width * height;
  static constexpr int pitch = width + 2 * R;
  static constexpr int rim = 2 * R * (width + height);  ///< Without its corners.
  static constexpr int loads = 1 + (rim + threads - 1) / threads;

  T planes[2][5][pitch * (height + 2 * R)];  ///< One is filled while the other is still read.
  T arriving[5][threads + rim];
  T stored[2][5][Stage ? threads : 1];
};

/// Where a thread stands in a patch `P`, and what it brings in: first the newest cell of its
/// column, and then some of the rim of the middle plane.
template <int R, class P>
struct StarSeat {
  int x;
  int y;
  bool inside;
  int place[P::loads];          ///< In a plane of shared memory, or -1 if there is no such cell.
  std::int64_t from[P::loads];  ///< In the block's first plane.

  template <class T>
  __device__ __forceinline__ StarSeat(const Block<T>& block, const Cell& corner, int thread)
      : x(thread % P::width),
        y(thread / P::width),
        inside(corner[0] + x < block.size[0] && corner[1] + y < block.size[1]) {
    // Past the tile's end a thread fetches the last ghost again.
    const auto within = [&](int axis, int by) {
      return smaller(corner[axis] + by, block.size[axis] + R - 1);
    };
    const auto take = [&](int i, int column, int row, bool exists) {
      place[i] = exists ? (row + R) * P::pitch + column + R : -1;
      from[i] = within(0, column) + within(1, row) * block.stride[1];
    };
    take(0, x, y, true);
    WENO_UNROLL
    for (int i = 1; i < P::loads; ++i) {
      const int n = thread + (i - 1) * P::threads;
      const int beside = n - 2 * R * P::width;
      const int depth = beside < 0 ? n / P::width : beside % larger(2 * R, 1);
      const int beyond = depth - R + (depth < R ? 0 : (beside < 0 ? P::height : P::width));
      take(i, beside < 0 ? n % P::width : beyond, beside < 0 ? beyond : beside / larger(2 * R, 1),
           n < P::rim);
    }
  }
};

/// `fields_of(q, rough)` gives a cell's fields. `work(cell, at, cells, stored)` gets those of its
/// neighbours as `cells(axis, by)`. In a stage, `stored()` waits for its `q` and its `base`.
template <int R, class T, bool Stage, class FieldsOf, class Work>
__device__ __forceinline__ void march(StarPatch<R, T, Stage>& patch, const Block<T>& block,
                                      int axes, const Patches& patches, const FieldsOf& fields_of,
                                      const Work& work) {
  using P = StarPatch<R, T, Stage>;
  const Cell corner = patches.corner(P::width, P::height);
  const int planes =
      static_cast<int>(smaller<std::int64_t>(block.size[2] - corner[2], patches.length));
  const int thread = static_cast<int>(threadIdx.x);
  const StarSeat<R, P> seat(block, corner, thread);
  const auto& place = seat.place;
  const auto mark = [&](std::int64_t at) {
    return Stage && block.rough != nullptr ? block.rough[at] : std::uint8_t{0};
  };
  std::uint8_t marks[P::loads] = {};
  const auto fetch = [&](int z) {
    WENO_UNROLL
    for (int i = 0; i < P::loads; ++i) {
      if (place[i] < 0) break;
      const std::int64_t at = seat.from[i] + (corner[2] + z + (i == 0 ? R : 0)) * block.stride[2];
      copy_async(patch.arriving, thread + i * P::threads, block.q, at, axes);
      marks[i] = mark(at);
    }
  };

  fetch(0);
  __pipeline_commit();
  State<T> column[2 * R + 1];
  WENO_UNROLL
  for (int s = 0; s < 2 * R; ++s) {
    const std::int64_t at = seat.from[0] + (corner[2] + s - R) * block.stride[2];
    column[s + 1] = fields_of(block.state(at), mark(at) != 0);
  }

#pragma unroll 1
  for (int z = 0; z < planes; ++z) {
    auto& plane = patch.planes[z % 2];
    const std::int64_t at = seat.from[0] + (corner[2] + z) * block.stride[2];
    __pipeline_wait_prior(0);
    if (Stage && seat.inside) {
      copy_async(patch.stored[0], thread, block.q, at, axes);
      copy_async(patch.stored[1], thread, block.base, at, axes);
    }
    __pipeline_commit();
    WENO_UNROLL
    for (int s = 0; s < 2 * R; ++s) column[s] = column[s + 1];
    WENO_UNROLL
    for (int i = 0; i < P::loads; ++i) {
      if (place[i] < 0) break;
      const State<T> fields =
          fields_of(copied(patch.arriving, thread + i * P::threads, axes), marks[i] != 0);
      if (i == 0) column[2 * R] = fields;
      WENO_UNROLL
      for (int k = 0; k < 5; ++k) plane[k][place[i]] = i == 0 ? column[R][k] : fields[k];
    }
    if (z + 1 < planes) fetch(z + 1);
    __pipeline_commit();
    __syncthreads();
    const auto cells = [&](int axis, int by) {
      State<T> fields = column[R + (axis == 2 && R > 0 ? by : 0)];
      WENO_UNROLL
      for (int k = 0; k < 5; ++k) {
        if (axis < 2 && by != 0 && R > 0)
          fields[k] = plane[k][place[0] + by * (axis == 0 ? 1 : P::pitch)];
      }
      return fields;
    };
    const auto stored = [&] {
      __pipeline_wait_prior(1);
      return std::array{copied(patch.stored[0], thread, axes),
                        copied(patch.stored[1], thread, axes)};
    };
    if (seat.inside)
      work(Cell{corner[0] + seat.x, corner[1] + seat.y, corner[2] + z}, at, cells, stored);
  }
}

}  // namespace spillway::weno::gpu
