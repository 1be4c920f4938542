#pragma once

// The mixed viscous terms interpolate the work of their stress to a face, which leaks energy
// through a wall at rest. On the domain's faces this replaces that flux by the velocity at the face
// times the stress there.

#include "weno/numerics/grid.hpp"
#include "weno/numerics/viscous.hpp"

namespace spillway::weno {

template <class T>
class WallWork {
 public:
  WallWork(const Diffusion<T>& diffusion, const Grid& grid) : diffusion_(diffusion) {
    const Block<T>& block = diffusion.block;
    for (int face = 0; face < 6; ++face) {
      const int axis = face / 2;
      const bool touches = face % 2 == 0
                               ? block.origin[axis] == 0
                               : block.origin[axis] + block.size[axis] == grid.cells[axis];
      if (!touches || grid.periodic[axis] || grid.axes == 1) continue;
      cells_[face] = block.size[0] * block.size[1] * block.size[2] / block.size[axis];
      items_ += cells_[face];
    }
  }

  [[nodiscard]] std::int64_t items() const { return items_; }

  SPILLWAY_HOST_DEVICE void operator()(std::int64_t item) const {
    const Block<T>& block = diffusion_.block;
    int own = 0;
    for (; item >= cells_[own]; ++own) item -= cells_[own];
    Cell size = block.size;
    size[own / 2] = 1;
    Cell cell = nth_cell(item, size);
    cell[own / 2] = own % 2 * (block.size[own / 2] - 1);
    const std::int64_t at = block.offset(cell);
    // A cell on several faces is the first one's, and gets one sum, in which x and y commute.
    T rate = 0;
    for (int face = 0; face < 6; ++face) {
      const int axis = face / 2;
      const int side = face % 2;
      if (cells_[face] == 0 || cell[axis] != side * (block.size[axis] - 1)) continue;
      if (face < own) return;
      const T excess = excess_before(at + side * block.stride[axis], axis);
      rate += (side == 0 ? excess : -excess) * diffusion_.per_width[axis];
    }
    block.next[energy][at] += diffusion_.step * rate;
  }

 private:
  [[gnu::noinline]] SPILLWAY_HOST_DEVICE T field_at(int field, std::int64_t at) const {
    return diffusion_.fields_of(diffusion_.block.state(at))[field];
  }

  /// How much too large the flux of work is on the face before the cell `at`.
  [[nodiscard]] SPILLWAY_HOST_DEVICE T excess_before(std::int64_t at, int axis) const {
    const Block<T>& block = diffusion_.block;
    Rates<T> flux{};
    for (int shift = -2; shift < 2; ++shift) {
      const auto cells = [&](int field, int x, int y, int z) {
        return field_at(field, at + shift * block.stride[axis] + block.offset({x, y, z}));
      };
      const auto stress = block.axes == 2 ? mixed_stress<2, T>(cells, diffusion_, axis)
                                          : mixed_stress<3, T>(cells, diffusion_, axis);
      const auto weight = static_cast<T>(shift == -1 || shift == 0 ? 7.0 / 12 : -1.0 / 12);
      for (int k = 0; k < 4; ++k) flux[k] += weight * stress[k];
    }
    T work = 0;
    for (int k = 0; k < 3; ++k) {
      work += flux[k] * (field_at(k, at) + field_at(k, at - block.stride[axis])) / 2;
    }
    return flux[3] - work;
  }

  Diffusion<T> diffusion_;
  std::array<std::int64_t, 6> cells_{};  ///< On each face, or 0 if the block does not touch it.
  std::int64_t items_ = 0;
};

}  // namespace spillway::weno
