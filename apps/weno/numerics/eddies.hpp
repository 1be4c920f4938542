#pragma once

// Ghosts that only repeat the last cell turn an eddy at an outlet into sound. So they continue the
// flow as that of a frozen eddy would go on. With u across the face and v along it, du/dx is
// -div v (Yoo and Im 2007), and dp/dx is -2 rho v . grad u, which is right in the mean over the
// face.

#include "weno/numerics/gas.hpp"
#include "weno/numerics/grid.hpp"

namespace spillway::weno {

template <class T>
class Eddies {
 public:
  /// Reads no further than `depth` from the block, and no ghost of a face.
  SPILLWAY_HOST_DEVICE Eddies(const Block<T>& block, const Grid& grid, int depth)
      : block_(&block), grid_(&grid), depth_(depth) {}

  /// The change in the velocity and the pressure from the cell `last` to the ghost at `index`.
  [[nodiscard, gnu::noinline]] SPILLWAY_HOST_DEVICE Primitives change(const Cell& last, int axis,
                                                                      std::int64_t index) const {
    const int inward = index < 0 ? 1 : -1;
    const auto cells = static_cast<double>(inward * (last[axis] - index));
    const double way = grid_->centre(axis, index) - grid_->centre(axis, last[axis]);
    const Cell line[3] = {last, moved(last, axis, inward), moved(last, axis, 2 * inward)};
    Primitives change{};
    for (int k = 0; k < block_->axes; ++k) {
      if (k == axis) continue;
      const double near = velocity(line[0], k) - velocity(line[1], k);
      const double far = velocity(line[1], k) - velocity(line[2], k);
      change.velocity[k] = cells * (near + (cells + 1) / 2 * (near - far));
      for (int n = 0; n < 2; ++n) {
        const double length =
            way * (n == 0 ? 1 + cells / 2 : -cells / 2);  // Gives the slope halfway.
        change.velocity[axis] -= length * slope(line[n], k, k);
        change.pressure -= 2 * length * component(line[n], momentum + k) * slope(line[n], axis, k);
      }
    }
    return change;
  }

 private:
  [[nodiscard]] SPILLWAY_HOST_DEVICE Cell moved(Cell cell, int axis, int by) const {
    const std::int64_t first = block_->origin[axis] - depth_;
    cell[axis] =
        smaller(larger(cell[axis] + by, first), first + block_->size[axis] + 2 * depth_ - 1);
    if (!grid_->periodic[axis])
      cell[axis] = smaller(larger<std::int64_t>(cell[axis], 0), grid_->cells[axis] - 1);
    return cell;
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE double component(const Cell& cell, int k) const {
    return block_->q[k][block_->offset(cell) - block_->offset(block_->origin)];
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE double velocity(const Cell& cell, int k) const {
    return component(cell, momentum + k) * reciprocal(component(cell, mass));
  }

  /// Of the velocity's component `k`.
  [[nodiscard]] SPILLWAY_HOST_DEVICE double slope(const Cell& cell, int k, int axis) const {
    const Cell back = moved(cell, axis, -1);
    const Cell ahead = moved(cell, axis, 1);
    const auto apart = static_cast<double>(larger<std::int64_t>(ahead[axis] - back[axis], 1));
    return (velocity(ahead, k) - velocity(back, k)) * grid_->squeeze(axis, cell[axis]) *
           reciprocal(apart * grid_->width[axis]);
  }

  const Block<T>* block_;
  const Grid* grid_;
  int depth_;
};

}  // namespace spillway::weno
