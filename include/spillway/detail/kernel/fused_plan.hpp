#pragma once

// What the host tells a fused kernel about one piece. Tiles overlap: each step spoils the cells
// within its reach of a tile's border, and a block stores only what is left after the last.

#include "spillway/detail/kernel/step_form.hpp"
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
  int origin = 0;   ///< The first cell that the first block may store.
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
  /// The planes at the low face and at the high one that get runs of their own, which start first.
  int ends[2] = {};
  int read_beyond = 0;  ///< How far the coefficients are read beyond a face.

  [[nodiscard]] SPILLWAY_HOST_DEVICE int end_runs() const {
    return int{ends[0] > 0} + int{ends[1] > 0};
  }

  /// The first column of what is fetched for the pack at `column`. Packs that nothing depends on
  /// take others from inside, since copies of single cells would slow their whole block.
  [[nodiscard]] SPILLWAY_HOST_DEVICE int stand_in(int column, int width) const {
    const int packs = axes[2].size / width - 1;
    const bool used = column + width > -axes[2].margin && column < axes[2].size + axes[2].margin &&
                      axes[2].edges.meet(column - read_beyond, width + 2 * read_beyond);
    if (used || packs < 1) return column;
    return (static_cast<int>(static_cast<unsigned>(column) / width % packs) + 1) * width -
           most_of(phase, 0);
  }
};

/// What one block reads and stores.
struct FusedBlock {
  int corner[3];              ///< The first cell that it reads.
  int stored[3];              ///< The first that it stores.
  int turns;                  ///< The planes that it reads.
  bool at_end;                ///< Some of those lie beyond a face.
  bool at_wall = false;       ///< Its tile holds a face of the rows or the columns,
  bool splits_patch = false;  ///< which runs through the patches of threads and not between them.

  SPILLWAY_HOST_DEVICE FusedBlock(const FusedPlan& plan, unsigned number, const FusedSizes& sizes) {
    const Index3 at = plan.grid.at(number);
    SPILLWAY_UNROLL
    for (int axis = 1; axis < 3; ++axis) {
      stored[axis] = plan.axes[axis].origin + static_cast<int>(at[axis]) * plan.axes[axis].pace;
      corner[axis] = stored[axis] - plan.axes[axis].overlap;
    }
    const FusedAxis& planes = plan.axes[0];
    const int run = static_cast<int>(at[0]) - plan.end_runs();
    stored[0] = plan.ends[0] + run * planes.pace;
    int end = least_of(stored[0] + planes.pace, planes.size - plan.ends[1]);
    if (run < 0) {
      const bool low = at[0] == 0 && plan.ends[0] > 0;
      stored[0] = low ? 0 : planes.size - plan.ends[1];
      end = low ? plan.ends[0] : planes.size;
    }
    corner[0] = stored[0] - planes.margin;
    turns = end + planes.margin - corner[0];
    at_end = planes.edges.crossed(corner[0], turns, 0);
    fit_to_faces(plan.axes[1].edges, corner[1], sizes.tile_rows(), sizes.rows, plan.read_beyond);
    fit_to_faces(plan.axes[2].edges, corner[2], sizes.tile_columns(), sizes.width,
                 plan.read_beyond);
  }

 private:
  /// Moves a tile inward until its face lies between patches. It loses only cells beyond that face,
  /// and none of the nearest `keep`.
  SPILLWAY_HOST_DEVICE void fit_to_faces(const Faces& faces, int& first, int cells, int patch,
                                         int keep) {
    const auto excess = [&](int from, int to) {
      return static_cast<int>(static_cast<unsigned>(to - from) % patch);
    };
    const bool low = faces.beyond(first, 0);
    const bool high = faces.beyond(first + cells - 1, 1);
    if (low) {
      const int moved = first + excess(first, faces.begin);
      if (moved + keep <= faces.begin) first = moved;
    } else if (high) {
      const int moved = first - excess(faces.end, first + cells);
      if (moved + cells - keep >= faces.end) first = moved;
    }
    at_wall = at_wall || low || high;
    splits_patch = splits_patch || (faces.beyond(first, 0) && excess(first, faces.begin) != 0) ||
                   (faces.beyond(first + cells - 1, 1) && excess(first, faces.end) != 0);
  }
};

}  // namespace spillway::detail::cuda
