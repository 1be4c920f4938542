#pragma once

// What the host tells a fused kernel about one piece. Tiles overlap: each step spoils the cells
// within its reach of a tile's border, and a block stores only what is left after the last.

#include "spillway/detail/kernel/tiling.hpp"

namespace spillway::detail::cuda {

/// The edge rules of one axis, for cells that cross a face at most once. A cell before `begin`
/// stands for `base[0] + slope[0] * cell`, and one from `end` on likewise with the second pair.
struct Faces {
  /// The base of a constant face is one of these, and its slope is 0.
  static constexpr int low_constant = std::numeric_limits<int>::min();
  static constexpr int high_constant = low_constant + 1;
  /// Further than any cell of a piece.
  static constexpr int far = 3 << 29;

  int begin = -far;
  int end = far;
  int slope[2] = {};
  std::int64_t base[2] = {};

  [[nodiscard]] SPILLWAY_HOST_DEVICE bool beyond(int cell, int side) const {
    return side == 0 ? cell < begin : cell >= end;
  }

  /// True if some of `count` cells from `first` are inside.
  [[nodiscard]] SPILLWAY_HOST_DEVICE bool meet(int first, int count) const {
    return first + count > begin && first < end;
  }

  /// True if those cells read beyond a face.
  [[nodiscard]] SPILLWAY_HOST_DEVICE bool crossed(int first, int count, int reach) const {
    return first - reach < begin || first + count + reach > end;
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE std::int64_t across(int cell, int side) const {
    return base[side] + std::int64_t{slope[side]} * cell;
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE bool is_constant(int cell) const {
    return (beyond(cell, 0) && base[0] == low_constant) ||
           (beyond(cell, 1) && base[1] == high_constant);
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE std::int64_t fold(int cell) const {
    if (beyond(cell, 0)) return across(cell, 0);
    return beyond(cell, 1) ? across(cell, 1) : cell;
  }
};

/// The planes, rows or columns of a piece, whose first cell is 0.
struct FusedAxis {
  int size = 1;
  int stride = 0;
  int margin = 0;   ///< The reach of all the steps together.
  int origin = 0;   ///< The first cell of the first tile.
  int overlap = 0;  ///< The cells of a tile before those that its block stores.
  int pace = 1;     ///< The cells that it stores.
  std::int64_t lo = 0;
  Faces edges;     ///< Of the state. A periodic axis has none: beyond it, cells are computed too.
  Faces loading;   ///< For the cells that are fetched.
  Faces wrapping;  ///< For positions.

  /// Cells that no result depends on get the values and positions of others, so that a kernel never
  /// meets rubbish.
  [[nodiscard]] SPILLWAY_HOST_DEVICE int needed(int cell) const {
    return most_of(least_of(cell, size + margin - 1), -margin);
  }
  [[nodiscard]] SPILLWAY_HOST_DEVICE std::int64_t offset(int cell) const {
    return loading.fold(needed(cell)) * stride;
  }
  [[nodiscard]] SPILLWAY_HOST_DEVICE std::int64_t position(int cell) const {
    return lo + wrapping.fold(needed(cell));
  }
};

struct FusedPlan {
  FusedAxis axes[3];
  Grid grid;
  int steps = 0;
  /// A pack is aligned where its offset plus this is a multiple of its width. It is negative if the
  /// rows are not aligned alike.
  int phase = 0;
  const void* old = nullptr;    ///< With two levels: what the first step updates,
  void* before_last = nullptr;  ///< and where the result of the last step but one goes.
  int used_begin = 0;  ///< The columns that results depend on.
  int used_end = 0;

  /// The first column of what is fetched for the pack at `column`. Packs that nothing depends on
  /// take others from inside, since copies of single cells would slow their whole block.
  [[nodiscard]] SPILLWAY_HOST_DEVICE int stand_in(int column, int width) const {
    const int packs = axes[2].size / width - 1;
    if ((column + width > used_begin && column < used_end) || packs < 1) return column;
    return (static_cast<int>(static_cast<unsigned>(column) / width % packs) + 1) * width - most_of(phase, 0);
  }
};

/// What one block reads.
struct FusedBlock {
  int corner[3];  ///< The first cell.
  int turns;      ///< The planes.
  bool at_face;   ///< It reads beyond a face of the rows or the columns,
  bool at_end;    ///< or of the planes.

  SPILLWAY_HOST_DEVICE FusedBlock(const FusedPlan& plan, unsigned number, int rows, int columns) {
    const Index3 at = plan.grid.at(number);
    SPILLWAY_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      corner[axis] = plan.axes[axis].origin + static_cast<int>(at[axis]) * plan.axes[axis].pace;
    }
    const FusedAxis& planes = plan.axes[0];
    const int end = least_of(corner[0] + planes.margin + planes.pace, planes.size) + planes.margin;
    corner[0] = most_of(corner[0], -planes.margin);
    turns = end - corner[0];
    at_end = planes.edges.crossed(corner[0], turns, 0);
    at_face = plan.axes[1].edges.crossed(corner[1], rows, 0) ||
              plan.axes[2].edges.crossed(corner[2], columns, 0);
  }
};

}  // namespace spillway::detail::cuda
