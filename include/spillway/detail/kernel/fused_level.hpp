#pragma once

// One time level of a fused kernel: what a thread's patch reads of the state in one step. It lives
// in registers. Columns come from other lanes by shuffles, and rows from other warps through a
// plane in shared memory.

#include "spillway/detail/kernel/fused_seat.hpp"

namespace spillway::detail::cuda {

/// The value of the lane that is `by` further on. The lanes at the ends get their own.
template <class T>
__device__ __forceinline__ T from_lane(const T& value, int by) {
  unsigned words[parts(sizeof(T), sizeof(unsigned))] = {};
  std::memcpy(words, &value, sizeof(T));
  SPILLWAY_UNROLL
  for (unsigned& word : words) {
    word = by < 0 ? __shfl_up_sync(whole_warp, word, -by) : __shfl_down_sync(whole_warp, word, by);
  }
  T result;
  std::memcpy(static_cast<void*>(&result), words, sizeof(T));
  return result;
}

template <class Step, class Shape>
class Level {
  using T = typename Step::Value;
  using Where = Seat<Shape, Step::axes>;
  static constexpr int rows = Shape::rows;
  static constexpr int width = Shape::width;
  static constexpr int pitch = Shape::tile_columns;
  static constexpr int r0 = Step::template radius<0>;
  static constexpr int r1 = Step::template radius<1>;
  static constexpr int r2 = Step::template radius<2>;
  static constexpr bool box = Step::State::corners;

 public:
  using Cells = T[rows][width];

  /// The plane whose neighbours are gathered, counted from the one that is computed. Of a star
  /// only that one has any, and of a box the older planes keep theirs.
  static constexpr int gathered = box ? r0 : 0;

  __device__ __forceinline__ static void load(Cells& cells, const T* plane) {
    SPILLWAY_UNROLL
    for (int j = 0; j < rows; ++j) load_row(cells[j], plane + Where::in_plane() + j * pitch);
  }

  __device__ __forceinline__ void fill(const T& value) {
    SPILLWAY_UNROLL
    for (int d = -r0; d <= r0; ++d) for_kept<box>([&](int j, int i) { at(d, j, i) = value; });
  }

  /// Moves on by a plane.
  __device__ __forceinline__ void push(const Cells& newest) {
    SPILLWAY_UNROLL
    for (int d = -r0; d < r0; ++d) {
      for_kept<box>([&](int j, int i) { at(d, j, i) = at(d + 1, j, i); });
    }
    for_own([&](int j, int i) { at(r0, j, i) = newest[j][i]; });
  }

  __device__ __forceinline__ void get(int plane, Cells& cells) {
    for_own([&](int j, int i) { cells[j][i] = at(plane, j, i); });
  }

  /// Shows the other threads the rows of a plane that they need.
  __device__ __forceinline__ void publish(int plane, T* to) {
    SPILLWAY_UNROLL
    for (int j = 0; j < rows; ++j) {
      if (j >= r1 && j < rows - r1) continue;
      store_row<width>(to + Where::in_plane() + j * pitch, &at(plane, j, 0));
    }
  }

  /// Gets the cells around the patch. The whole warp calls it.
  __device__ __forceinline__ void gather(const T* plane) {
    SPILLWAY_UNROLL
    for (int j = -r1; j < rows + r1; ++j) {
      const bool own = j >= 0 && j < rows;
      if (!own) {
        const int row = most_of(least_of(Where::row() + j, Shape::tile_rows - 1), 0);
        load_row(&at(gathered, j, 0), plane + row * pitch + Where::column());
      }
      SPILLWAY_UNROLL
      for (int i = -r2; i < width + r2; ++i) {
        const int lanes = (i + 2 * width) / width - 2;
        if (lanes == 0 || !(own || box)) continue;
        at(gathered, j, i) = from_lane(at(gathered, j, i - lanes * width), lanes);
      }
    }
  }

  /// Applies the edge rules of one axis, on which the patch starts at `first`. Those of the rows
  /// and the columns go to the gathered plane, in that order. `kept(j, i)` says that a cell is not
  /// to get this axis's constant, because it has that of a later axis. Only with `Inside` may a
  /// face run through the patch, and only then are there branches.
  template <int Axis, bool Inside>
  __device__ __forceinline__ void fold(const Faces& faces, int first, const T (&constants)[2],
                                       const auto& kept) {
    constexpr int reach = Step::template radius<Axis>;
    constexpr int count = Axis == 0 ? 1 : (Axis == 1 ? rows : width);
    // A cell matters only if one of the patch's own is further in than it.
    constexpr int ghosts = reach > 0 ? reach + (Inside ? count - 1 : 0) : 0;
    SPILLWAY_UNROLL
    for (int k = 0; k < 2 * ghosts; ++k) {
      const int side = k < ghosts ? 0 : 1;
      const int inward = side == 0 ? 1 : -1;
      const int depth = k - side * ghosts;
      const int ghost = side == 0 ? depth - reach : count - 1 + reach - depth;
      const bool beyond = faces.beyond(first + ghost, side);
      if (Inside && !beyond) continue;
      const auto from = static_cast<int>(faces.across(first + ghost, side));
      SPILLWAY_UNROLL
      for (int by = 1; by <= 2 * reach && depth + by < count + 2 * reach; ++by) {
        const int source = ghost + by * inward;
        replace<Axis>(ghost, beyond && from == first + source,
                      [&](int j, int i) { return on<Axis>(source, j, i); });
      }
      if constexpr (Step::State::has_constants) {
        replace<Axis>(ghost, beyond && from <= Faces::high_constant,
                      [&](int j, int i) { return kept(j, i) ? at(0, j, i) : constants[side]; });
      }
    }
  }

  [[nodiscard]] __host__ __device__ T neighbour(int /*component*/, int cell, int d0, int d1,
                                                int d2) const {
    const Offsets by = offsets_of<Step::axes>(d0, d1, d2);
    return cells_[r0 + by.plane][r1 + cell / width + by.row][r2 + cell % width + by.column];
  }

 private:
  __device__ __forceinline__ T& at(int plane, int j, int i) {
    return cells_[r0 + plane][r1 + j][r2 + i];
  }

  __device__ __forceinline__ static void load_row(T* cells, const T* from) {
    Pack<T, width> pack;
    pack.load(from);
    SPILLWAY_UNROLL
    for (int i = 0; i < width; ++i) pack.get(i, cells[i]);
  }

  /// Calls `use(row, column)` for the patch, and for what it reads `Around` itself in one plane.
  template <bool Around, class Use>
  __device__ __forceinline__ static void for_kept(const Use& use) {
    SPILLWAY_UNROLL
    for (int j = Around ? -r1 : 0; j < rows + (Around ? r1 : 0); ++j) {
      SPILLWAY_UNROLL
      for (int i = Around ? -r2 : 0; i < width + (Around ? r2 : 0); ++i) {
        if (box || (j >= 0 && j < rows) || (i >= 0 && i < width)) use(j, i);
      }
    }
  }

  template <class Use>
  __device__ __forceinline__ static void for_own(const Use& use) {
    for_kept<false>(use);
  }

  /// The cell that has `place` on `Axis`, and otherwise the row `j` and the column `i`.
  template <int Axis>
  __device__ __forceinline__ T& on(int place, int j, int i) {
    return at(Axis == 0 ? place : gathered, Axis == 1 ? place : j, Axis == 2 ? place : i);
  }

  /// If `wanted`, gives each cell that has `place` on `Axis` the value `value(row, column)`.
  template <int Axis>
  __device__ __forceinline__ void replace(int place, bool wanted, const auto& value) {
    for_kept<box>([&](int j, int i) {
      if ((Axis == 1 && j != 0) || (Axis == 2 && i != 0)) return;
      const T other = value(j, i);
      on<Axis>(place, j, i) = wanted ? other : on<Axis>(place, j, i);
    });
  }

  T cells_[2 * r0 + 1][rows + 2 * r1][width + 2 * r2];
};

}  // namespace spillway::detail::cuda
