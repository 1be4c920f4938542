#pragma once

// The mixed viscous terms interpolate the work of their stress to a face, which leaks energy
// through a wall at rest. On the domain's faces this replaces that flux by the velocity at the face
// times the stress there.

#include "weno/numerics/face_cells.hpp"
#include "weno/numerics/viscous.hpp"

namespace spillway::weno {

template <class T>
class WallWork {
 public:
  WallWork(const Diffusion<T>& diffusion, const Grid& grid)
      : diffusion_(diffusion), cells_(diffusion.block.origin, diffusion.block.size, grid) {}

  [[nodiscard]] std::int64_t items() const {
    return diffusion_.block.axes == 1 ? 0 : cells_.items();
  }

  SPILLWAY_HOST_DEVICE void operator()(std::int64_t item) const {
    const Block<T>& block = diffusion_.block;
    Cell cell{};
    if (!cells_.find(item, cell)) return;
    const std::int64_t at = block.offset(cell);
    // A cell on several faces gets one sum, in which x and y commute.
    T rate = 0;
    for (int face = 0; face < 6; ++face) {
      if (!cells_.lies_on(face, cell)) continue;
      const int axis = face / 2;
      const int side = face % 2;
      const T excess = excess_before(at + side * block.stride[axis], cell, axis);
      rate += (side == 0 ? excess : -excess) * diffusion_.per_width[axis] *
              block.squeeze(axis, cell[axis]);
    }
    block.next[energy][at] += diffusion_.step * rate;
  }

 private:
  [[nodiscard]] WENO_INLINE T velocity_at(int k, std::int64_t at) const {
    const Block<T>& block = diffusion_.block;
    return k < block.axes ? block.q[momentum + k][at] * reciprocal(block.q[mass][at]) : 0;
  }

  /// How much too large the flux of work is on the face before the cell `at`, in line with `cell`.
  [[nodiscard]] SPILLWAY_HOST_DEVICE T excess_before(std::int64_t at, const Cell& cell,
                                                     int axis) const {
    const Block<T>& block = diffusion_.block;
    const auto squeeze = [&](int across, int /*by*/) {
      return block.squeeze(across, cell[across]);
    };
    Rates<T> flux{};
    for (int shift = -2; shift < 2; ++shift) {
      const std::int64_t middle = at + shift * block.stride[axis];
      const T mu = diffusion_.fields_of(block.state(middle))[viscosity];
      const auto cells = [&](int field, int x, int y, int z) {
        return field == viscosity ? mu : velocity_at(field, middle + block.offset({x, y, z}));
      };
      const auto stress = block.axes == 2 ? mixed_stress<2, T>(cells, squeeze, diffusion_, axis)
                                          : mixed_stress<3, T>(cells, squeeze, diffusion_, axis);
      const auto weight = static_cast<T>(shift == -1 || shift == 0 ? 7.0 / 12 : -1.0 / 12);
      for (int k = 0; k < 4; ++k) flux[k] += weight * stress[k];
    }
    T work = 0;
    for (int k = 0; k < 3; ++k) {
      work += flux[k] * (velocity_at(k, at) + velocity_at(k, at - block.stride[axis])) / 2;
    }
    return flux[3] - work;
  }

  Diffusion<T> diffusion_;
  FaceCells cells_;
};

}  // namespace spillway::weno
