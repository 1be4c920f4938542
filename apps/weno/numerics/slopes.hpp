#pragma once

// Derivatives for the history and for pictures. They are of fourth order, and of second within two
// cells of a face that is not periodic, so they need no ghosts.

#include <array>

#include "weno/numerics/grid.hpp"

namespace spillway::weno {

/// The derivatives at one cell.
template <class T>
class Slopes {
 public:
  /// `per_width` is that of the cell itself.
  WENO_INLINE Slopes(const Grid& grid, const Cell& cell, const std::array<T, 3>& per_width)
      : axes_(grid.axes), per_width_(per_width) {
    WENO_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const auto up_to_two = [&](std::int64_t cells) {
        return grid.periodic[axis] || cells > 2 ? 2 : static_cast<int>(cells);
      };
      before_[axis] = up_to_two(cell[axis]);
      after_[axis] = up_to_two(grid.cells[axis] - 1 - cell[axis]);
    }
  }

  /// Of component `k` of `cells(axis, by)`.
  template <class Cells>
  [[nodiscard]] WENO_INLINE T of(const Cells& cells, int k, int axis) const {
    if (axis >= axes_) return 0;
    const auto f = [&](int by) { return cells(axis, by)[k]; };
    const int before = before_[axis];
    const int after = after_[axis];
    if (before + after == 4)
      return fma(T(8), f(1) - f(-1), f(-2) - f(2)) * (T(1.0 / 12) * per_width_[axis]);
    const T ahead = after > 0 ? f(1) - f(0) : 0;
    const T back = before > 0 ? f(0) - f(-1) : 0;
    T change = (ahead + back) * (before > 0 && after > 0 ? T(0.5) : T(1));
    if (before == 0 && after > 1) change = T(1.5) * ahead - T(0.5) * (f(2) - f(1));
    if (after == 0 && before > 1) change = T(1.5) * back - T(0.5) * (f(-1) - f(-2));
    return change * per_width_[axis];
  }

  /// The cells have the velocity in the place of a `State`'s momentum.
  template <class Cells>
  [[nodiscard]] WENO_INLINE std::array<T, 3> vorticity(const Cells& cells) const {
    const auto curl = [&](int a, int b) {
      return of(cells, momentum + b, a) - of(cells, momentum + a, b);
    };
    return {curl(1, 2), curl(2, 0), curl(0, 1)};
  }

 private:
  int axes_;
  std::array<T, 3> per_width_;
  int before_[3] = {};
  int after_[3] = {};
};

}  // namespace spillway::weno
