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
  /// `per_width` is that of the cell itself. The grid has so many `axes`.
  WENO_INLINE Slopes(const Grid& grid, int axes, const Cell& cell,
                     const std::array<T, 3>& per_width)
      : grid_(&grid), axes_(axes), cell_(cell), per_width_(per_width) {}

  /// Of component `k` of `cells(axis, by)`.
  template <class Cells>
  [[nodiscard]] WENO_INLINE T of(const Cells& cells, int k, int axis) const {
    return is_clear(axis) ? central(cells, k, axis) : near_face(cells, k, axis);
  }

  /// The cells have the velocity in the place of a `State`'s momentum.
  template <class Cells>
  [[nodiscard]] WENO_INLINE std::array<T, 3> vorticity(const Cells& cells) const {
    const auto curl = [](const auto& slope) -> std::array<T, 3> {
      return {slope(2, 1) - slope(1, 2), slope(0, 2) - slope(2, 0), slope(1, 0) - slope(0, 1)};
    };
    // Without branches between them, a GPU works on all six at once.
    if (is_clear(0) && is_clear(1) && is_clear(2))
      return curl([&](int k, int axis) { return central(cells, momentum + k, axis); });
    return curl([&](int k, int axis) { return of(cells, momentum + k, axis); });
  }

 private:
  [[nodiscard]] WENO_INLINE bool is_clear(int axis) const {
    return grid_->periodic[axis] || (cell_[axis] >= 2 && cell_[axis] < grid_->cells[axis] - 2);
  }

  template <class Cells>
  [[nodiscard]] WENO_INLINE T central(const Cells& cells, int k, int axis) const {
    if (axis >= axes_) return 0;
    const auto f = [&](int by) { return cells(axis, by)[k]; };
    return fma(T(8), f(1) - f(-1), f(-2) - f(2)) * (T(1.0 / 12) * per_width_[axis]);
  }

  template <class Cells>
  [[nodiscard]] WENO_INLINE T near_face(const Cells& cells, int k, int axis) const {
    const auto f = [&](int by) { return cells(axis, by)[k]; };
    const std::int64_t before = cell_[axis];
    const std::int64_t after = grid_->cells[axis] - 1 - before;
    const T ahead = after > 0 ? f(1) - f(0) : 0;
    const T back = before > 0 ? f(0) - f(-1) : 0;
    T change = (ahead + back) * (before > 0 && after > 0 ? T(0.5) : T(1));
    if (before == 0 && after > 1) change = T(1.5) * ahead - T(0.5) * (f(2) - f(1));
    if (after == 0 && before > 1) change = T(1.5) * back - T(0.5) * (f(-1) - f(-2));
    return change * per_width_[axis];
  }

  const Grid* grid_;
  int axes_;
  Cell cell_;
  std::array<T, 3> per_width_;
};

}  // namespace spillway::weno
