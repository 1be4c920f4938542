#pragma once

// Physical boundaries. Each ghost is made from one cell of the domain or from a given state, so
// ghosts do not depend on each other, at edges either.

#include <array>
#include <cstdint>

#include "weno/numerics/faces.hpp"

namespace spillway::weno {

template <class T>
struct GhostFill {
  struct Slab {
    Cell first;  ///< From the block's origin.
    Cell size;
    std::int64_t end;  ///< The number of ghosts in this slab and those before.
  };

  Block<T> block;
  Grid grid;
  Gas gas;
  const FaceRule* rules;
  const Instruction* code;
  FaceIndex faces;
  double time;
  /// The Euler fluxes see every wall as adiabatic, which keeps the flux of mass through it at zero.
  bool for_diffusion = false;
  std::array<Slab, 6> slabs{};
  int slab_count = 0;

  /// Finds the cells within `reach` of the block that lie beyond a face that is not periodic.
  void find_slabs(int reach) {
    Cell low = {0, 0, 0};
    Cell high = block.size;
    for (int axis = 0; axis < grid.axes; ++axis) {
      low[axis] -= reach;
      high[axis] += reach;
    }
    const auto add = [&](int axis, std::int64_t from, std::int64_t to) {
      Slab slab{low, {high[0] - low[0], high[1] - low[1], high[2] - low[2]}, 0};
      slab.first[axis] = from;
      slab.size[axis] = to - from;
      slab.end = items() + slab.size[0] * slab.size[1] * slab.size[2];
      slabs[slab_count++] = slab;
    };
    for (int axis = grid.axes - 1; axis >= 0; --axis) {
      if (grid.periodic[axis]) continue;
      const std::int64_t begin = larger(low[axis], -block.origin[axis]);
      const std::int64_t end = smaller(high[axis], grid.cells[axis] - block.origin[axis]);
      if (low[axis] < begin) add(axis, low[axis], begin);
      if (end < high[axis]) add(axis, end, high[axis]);
      low[axis] = begin;
      high[axis] = end;
    }
  }

  [[nodiscard]] std::int64_t items() const {
    return slab_count > 0 ? slabs[slab_count - 1].end : 0;
  }

  SPILLWAY_HOST_DEVICE void operator()(std::int64_t item) const {
    int s = 0;
    while (item >= slabs[s].end) ++s;
    Cell cell = nth_cell(item - (s > 0 ? slabs[s - 1].end : 0), slabs[s].size);
    for (int axis = 0; axis < 3; ++axis) cell[axis] += slabs[s].first[axis];
    Reflection reflection;
    const State<T> source = trace(cell, reflection);
    const State<T> ghost = reflection(source);
    for (int k = 0; k < 5; ++k) {
      if (has_component(block.axes, k)) block.q[k][block.offset(cell)] = ghost[k];
    }
  }

 private:
  /// What walls do to the three velocities, and last to the internal energy of a unit of mass.
  struct Reflection {
    T sign[4] = {1, 1, 1, 1};
    T shift[4] = {0, 0, 0, 0};

    SPILLWAY_HOST_DEVICE void about(int k, double value) {
      shift[k] += sign[k] * static_cast<T>(2 * value);
      sign[k] = -sign[k];
    }

    /// A wall at rest changes signs and nothing else, so that its mirror image is exact.
    SPILLWAY_HOST_DEVICE State<T> operator()(State<T> q) const {
      T gain = q[mass] * shift[3];
      if (sign[3] < 0) gain -= 2 * internal_energy(q, 1 / q[mass]);
      for (int k = 0; k < 3; ++k) {
        const T reflected = sign[k] * q[momentum + k];
        gain += shift[k] * (reflected + q[mass] * shift[k] / 2);
        q[momentum + k] = reflected + q[mass] * shift[k];
      }
      q[energy] += gain;
      return q;
    }
  };

  /// Follows a ghost inward to the state that it shows. In a thin domain that crosses many faces.
  SPILLWAY_HOST_DEVICE State<T> trace(Cell cell, Reflection& reflection) const {
    for (int axis = 0; axis < 3; ++axis) cell[axis] += block.origin[axis];
    for (int axis = 0; axis < 3; ++axis) {
      const std::int64_t cells = grid.cells[axis];
      while (!grid.periodic[axis] && (cell[axis] < 0 || cell[axis] >= cells)) {
        const bool high = cell[axis] >= cells;
        const FaceAt face(grid, faces, rules, code, cell, axis, time);
        if (face.kind() == FaceRule::Kind::state) return face.given_state<T>(gas);
        if (face.kind() == FaceRule::Kind::outflow) {
          cell[axis] = high ? cells - 1 : 0;
          continue;
        }
        cell[axis] = (high ? 2 * cells : 0) - 1 - cell[axis];
        for (int k = 0; k < 3; ++k) {
          if (k != axis && face.kind() == FaceRule::Kind::slip) continue;
          reflection.about(k, face.wall_velocity(k));
        }
        if (face.isothermal() && for_diffusion) {
          reflection.about(3, gas.energy_at(face.wall_temperature()));
        }
      }
    }
    for (int axis = 0; axis < 3; ++axis) cell[axis] -= block.origin[axis];
    return block.state(block.offset(cell));
  }
};

}  // namespace spillway::weno
