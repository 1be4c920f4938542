#pragma once

// Physical boundaries. Each ghost is made from cells of the domain or from a given state, so
// ghosts do not depend on each other, at edges either.

#include <array>
#include <cstdint>

#include "weno/numerics/faces.hpp"
#include "weno/numerics/hydrostatic.hpp"

namespace spillway::weno {

/// What acts on the gas from outside, at one time.
struct Surroundings {
  Grid grid;
  FaceIndex faces;
  std::array<Expression, 3> force;  ///< Zero if the case has none.
  const FaceRule* rules;            ///< In the device's memory.
  const Instruction* code;          ///< Likewise.
  double time;

  [[nodiscard]] SPILLWAY_HOST_DEVICE FaceAt face_at(const Cell& ghost, int axis) const {
    return {grid, faces, rules, code, ghost, axis, time};
  }
};

template <class T>
struct GhostFill {
  struct Slab {
    Cell first;  ///< From the block's origin.
    Cell size;
    std::int64_t end;  ///< The number of ghosts in this slab and those before.
  };

  Block<T> block;
  Surroundings outside;
  Gas gas;
  /// The Euler fluxes see every wall as adiabatic, which keeps the flux of mass through it at zero.
  bool for_diffusion = false;
  std::array<Slab, 6> slabs{};
  int slab_count = 0;

  /// Finds the cells within `reach` of the block that lie beyond a face that is not periodic.
  void find_slabs(int reach) {
    const Grid& grid = outside.grid;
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

  [[nodiscard]] SPILLWAY_HOST_DEVICE State<T> state_in_domain(Cell cell) const {
    for (int axis = 0; axis < 3; ++axis) cell[axis] -= block.origin[axis];
    return block.state(block.offset(cell));
  }

  /// What the force makes of the density and pressure of `source`, on the way along `axis` to
  /// `ghost`. Both count from the domain's corner.
  [[nodiscard, gnu::noinline]] SPILLWAY_HOST_DEVICE T compression(const Cell& source,
                                                                  const Cell& ghost,
                                                                  int axis) const {
    const Grid& grid = outside.grid;
    const std::int64_t end = grid.cells[axis] - 1;
    const bool high = ghost[axis] > end;
    LastCells last{};
    for (int n = 0; n < 3; ++n) {
      const auto depth = smaller<std::int64_t>(n, end);
      Cell cell = source;
      cell[axis] = high ? end - depth : depth;
      const State<T> q = state_in_domain(cell);
      last.density[n] = q[mass];
      last.pressure[n] = (gas.gamma - 1) * internal_energy(q, 1 / q[mass]);
    }
    const double middle = static_cast<double>(source[axis] + ghost[axis]) / 2;
    Point halfway = grid.centre(source, outside.time);
    halfway[axis] = grid.lower[axis] + (middle + 0.5) * grid.width[axis];
    const double push = evaluate(outside.force[axis], outside.code, halfway) * grid.width[axis];
    double slope = high ? last.resting_slope(push, middle - static_cast<double>(end))
                        : last.resting_slope(-push, -middle);
    if (!outside.face_at(ghost, axis).is_wall()) slope = last.open_slope(slope);
    return static_cast<T>(std::exp(slope * abs(static_cast<double>(ghost[axis] - source[axis]))));
  }

  /// Follows a ghost inward to the state that it shows. In a thin domain that crosses many faces.
  SPILLWAY_HOST_DEVICE State<T> trace(Cell cell, Reflection& reflection) const {
    const Grid& grid = outside.grid;
    for (int axis = 0; axis < 3; ++axis) cell[axis] += block.origin[axis];
    const Cell ghost = cell;
    for (int axis = 0; axis < 3; ++axis) {
      const std::int64_t cells = grid.cells[axis];
      while (!grid.periodic[axis] && (cell[axis] < 0 || cell[axis] >= cells)) {
        const bool high = cell[axis] >= cells;
        const FaceAt face = outside.face_at(cell, axis);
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
    State<T> q = state_in_domain(cell);
    for (int axis = 0; axis < 3; ++axis) {
      if (cell[axis] == ghost[axis] || outside.force[axis].is_zero()) continue;
      // Only diffusion reads the ghosts past an edge, and it needs no pressure.
      if (cell[(axis + 1) % 3] != ghost[(axis + 1) % 3] ||
          cell[(axis + 2) % 3] != ghost[(axis + 2) % 3]) {
        break;
      }
      const T factor = compression(cell, ghost, axis);
      for (T& component : q) component *= factor;
    }
    return q;
  }
};

}  // namespace spillway::weno
