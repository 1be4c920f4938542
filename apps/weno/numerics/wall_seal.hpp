#pragma once

// Under a body force a wall's ghosts are no exact mirror image (see hydrostatic.hpp), so the sweep
// lets a little gas through the wall. This works that flux out again, and takes back all of it but
// the pressure on the wall.

#include <array>
#include <cstdint>

#include "weno/numerics/central.hpp"
#include "weno/numerics/face_cells.hpp"
#include "weno/numerics/face_flux.hpp"
#include "weno/numerics/faces.hpp"

namespace spillway::weno {

/// `R` is the scheme's reach.
template <class T, int R>
struct WallSeal {
  Block<T> block;
  Surroundings outside;
  FluxSettings<T> settings;
  double step;
  FaceCells cells = pressed_cells();

  [[nodiscard]] std::int64_t items() const { return cells.items(); }

  SPILLWAY_HOST_DEVICE void operator()(std::int64_t item) const {
    Cell cell{};
    if (!cells.find(item, cell)) return;
    State<T> gain{};
    for (int face = 0; face < 6; ++face) {
      if (cells.lies_on(face, cell)) take_back(cell, face / 2, face % 2, gain);
    }
    for (int k = 0; k < 5; ++k) {
      if (has_component(block.axes, k)) block.next[k][block.offset(cell)] += gain[k];
    }
  }

 private:
  /// The cells on the faces that the force has a component across.
  [[nodiscard]] FaceCells pressed_cells() const {
    Grid grid = outside.grid;
    for (int axis = 0; axis < 3; ++axis) grid.periodic[axis] |= outside.force[axis].is_zero();
    return {block.origin, block.size, grid};
  }

  SPILLWAY_HOST_DEVICE void take_back(const Cell& cell, int axis, int side, State<T>& gain) const {
    Cell ghost = cell;
    for (int k = 0; k < 3; ++k) ghost[k] += block.origin[k];
    ghost[axis] += 2 * side - 1;
    const FaceAt face = outside.face_at(ghost, axis);
    if (!face.is_wall() || face.velocity(axis) != 0) return;

    // As in a sweep, the momentum along the axis comes first.
    const auto turned = [&](int k) {
      return k == mass || k > block.axes ? k : momentum + (axis + k - momentum) % block.axes;
    };
    std::array<T, sweep_fields> stencil[2 * R];
    bool upwind = !settings.central;
    for (int s = 0; s < 2 * R; ++s) {
      const std::int64_t at = block.offset(cell) + (s + side - R) * block.stride[axis];
      const State<T> q = block.state(at);
      upwind = upwind || (block.rough != nullptr && block.rough[at] != 0);
      stencil[s] = sweep_fields_of<T>(
          {q[mass], q[turned(1)], q[turned(2)], q[turned(3)], q[energy]}, settings.gamma);
    }
    const auto fields = [&](int s, int field) { return stencil[s][field]; };
    const State<T> leaky = upwind ? face_flux<R, T, Lanes::apart>(fields, settings)
                                  : central_face_flux<R, T>(fields, settings.per_gamma_less_one);

    State<T> sealed{0, leaky[momentum], 0, 0, 0};
    if (settings.positivity && upwind) {
      auto& image = stencil[R - 1 + side] = stencil[R - side];
      image[momentum] = -image[momentum];
      image[normal_velocity] = -image[normal_velocity];
      sealed[momentum] = keep_positive(sealed, fields, R - 1)[momentum];
    }
    const auto inward = static_cast<T>((1 - 2 * side) * step / outside.grid.width[axis]) *
                        block.squeeze(axis, cell[axis]);
    for (int k = 0; k < 5; ++k) gain[turned(k)] += inward * (sealed[k] - leaky[k]);
  }
};

}  // namespace spillway::weno
