#pragma once

#include <array>
#include <cstdint>

#include "weno/numerics/grid.hpp"

namespace spillway::weno {

/// Numbers the cells of a block that lie on the domain's faces, other than the periodic ones.
/// Face `2 * axis` is the low face of an axis, and the next is its high face.
class FaceCells {
 public:
  FaceCells(const Cell& origin, const Cell& size, const Grid& grid) : size_(size) {
    for (int face = 0; face < 6; ++face) {
      const int axis = face / 2;
      const bool reaches =
          face % 2 == 0 ? origin[axis] == 0 : origin[axis] + size[axis] == grid.cells[axis];
      if (!reaches || grid.periodic[axis]) continue;
      counts_[face] = size[0] * size[1] * size[2] / size[axis];
      items_ += counts_[face];
    }
  }

  [[nodiscard]] std::int64_t items() const { return items_; }

  /// Sets `cell`, which counts from the block's origin. A cell on several faces has several
  /// numbers, and this returns true for one of them, so that only one thread changes the cell.
  SPILLWAY_HOST_DEVICE bool find(std::int64_t item, Cell& cell) const {
    int own = 0;
    for (; item >= counts_[own]; ++own) item -= counts_[own];
    Cell size = size_;
    size[own / 2] = 1;
    cell = nth_cell(item, size);
    cell[own / 2] = own % 2 * (size_[own / 2] - 1);
    for (int face = 0; face < own; ++face) {
      if (lies_on(face, cell)) return false;
    }
    return true;
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE bool lies_on(int face, const Cell& cell) const {
    return counts_[face] > 0 && cell[face / 2] == face % 2 * (size_[face / 2] - 1);
  }

 private:
  Cell size_;
  std::array<std::int64_t, 6> counts_{};  ///< On each face, or 0 if the block does not reach it.
  std::int64_t items_ = 0;
};

}  // namespace spillway::weno
