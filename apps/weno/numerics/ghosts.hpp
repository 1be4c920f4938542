#pragma once

// Physical boundaries. Each ghost is made from cells of the domain or from a given state, so
// ghosts do not depend on each other, at edges either.

#include <array>
#include <cstdint>

#include "weno/numerics/eddies.hpp"
#include "weno/numerics/hydrostatic.hpp"
#include "weno/numerics/open_faces.hpp"

namespace spillway::weno {

/// Who reads the ghosts, which decides what an isothermal wall does to them. The Euler fluxes see
/// it as adiabatic, which keeps the flux of mass through it at zero. Diffusion sees the temperature
/// go on past it, and the sensor the density too.
enum class Reader : std::uint8_t { euler, diffusion, sensor };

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
  int depth;
  Reader reader;
  std::array<Slab, 6> slabs{};
  int slab_count = 0;

  /// For the cells within `reach` of the block that lie beyond a face that is not periodic. It may
  /// read those within `readable`.
  GhostFill(const Block<T>& cells, const Surroundings& faces, const Gas& its_gas, int readable,
            int reach, Reader its_reader)
      : block(cells), outside(faces), gas(its_gas), depth(readable), reader(its_reader) {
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
    const Cell cell =
        shifted(slabs[s].first, nth_cell(item - (s > 0 ? slabs[s - 1].end : 0), slabs[s].size));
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
      const auto inward = smaller<std::int64_t>(n, end);
      Cell cell = source;
      cell[axis] = high ? end - inward : inward;
      const State<T> q = state_in_domain(cell);
      last.density[n] = q[mass];
      last.pressure[n] = (gas.gamma - 1) * internal_energy(q, 1 / q[mass]);
    }
    const double middle = static_cast<double>(source[axis] + ghost[axis]) / 2;
    Point halfway = grid.centre(source, outside.time);
    const double from = halfway[axis];
    const double to = grid.centre(axis, ghost[axis]);
    halfway[axis] = (from + to) / 2;
    const double width = (to - from) / static_cast<double>(ghost[axis] - source[axis]);
    const double push = evaluate(outside.force[axis], outside.code, halfway) * width;
    double slope = high ? last.resting_slope(push, middle - static_cast<double>(end))
                        : last.resting_slope(-push, -middle);
    if (!outside.face_at(ghost, axis).is_wall()) slope = last.open_slope(slope);
    return static_cast<T>(std::exp(slope * abs(static_cast<double>(ghost[axis] - source[axis]))));
  }

  /// The ghost at `index` on the line along `axis` that ends in `last`.
  [[nodiscard, gnu::noinline]] SPILLWAY_HOST_DEVICE State<T> beyond(const Cell& last, int axis,
                                                                    std::int64_t index) const {
    const Grid& grid = outside.grid;
    Cell ghost = last;
    ghost[axis] = index;
    const FaceAt face = outside.face_at(ghost, axis);
    State<T> q = state_in_domain(last);
    if (face.kind() < FaceRule::Kind::far_field) return q;  // The rule changes at this edge.
    Primitives eddy{};
    if (face.kind() == FaceRule::Kind::outlet)
      eddy = Eddies<T>(block, grid, depth).change(last, axis, index);
    // Under a force, the gas is weighed up to where the rule's values hold, and then on to the
    // ghost.
    const T whole = outside.force[axis].is_zero() ? 1 : compression(last, ghost, axis);
    const auto cells = static_cast<T>(abs(index - last[axis]));
    const T before = whole == 1 || face.kind() == FaceRule::Kind::far_field
                         ? whole
                         : power(whole, 1 / (2 * cells));
    for (T& component : q) component *= before;
    q = converted<T>(OpenFace(face, gas, converted<double>(q)).ghost(grid, eddy));
    for (T& component : q) component *= whole / before;
    return q;
  }

  /// With the same pressure. The mean of it and `q` has the wall's temperature to second order.
  [[nodiscard]] SPILLWAY_HOST_DEVICE State<T> mirrored_in_temperature(const State<T>& q,
                                                                      double wall) const {
    const Primitives own = gas.primitives(converted<double>(q));
    return gas.state<T>(Pair::pressure_temperature, own.pressure,
                        wall * wall / gas.temperature(own), own.velocity);
  }

  /// Follows a ghost inward to the state that it shows. In a thin domain that crosses many faces.
  SPILLWAY_HOST_DEVICE State<T> trace(Cell cell, Reflection& reflection) const {
    const Grid& grid = outside.grid;
    const Cell ghost = cell = shifted(cell, block.origin);
    int open_axis = -1;
    std::int64_t open_index = 0;
    double wall =
        0;  // Its temperature, if the density is to follow that, as in gas blown through it.
    for (int axis = 0; axis < 3; ++axis) {
      const std::int64_t cells = grid.cells[axis];
      while (!grid.periodic[axis] && (cell[axis] < 0 || cell[axis] >= cells)) {
        const bool high = cell[axis] >= cells;
        const FaceAt face = outside.face_at(cell, axis);
        if (face.kind() == FaceRule::Kind::state) return face.given_state<T>(gas);
        if (!face.is_wall()) {
          if (face.kind() != FaceRule::Kind::outflow) {
            open_axis = axis;
            open_index = cell[axis];
          }
          cell[axis] = high ? cells - 1 : 0;
          continue;
        }
        cell[axis] = (high ? 2 * cells : 0) - 1 - cell[axis];
        for (int k = 0; k < 3; ++k) {
          if (k == axis || face.kind() == FaceRule::Kind::no_slip)
            reflection.about(k, face.velocity(k));
        }
        if (face.isothermal() && reader == Reader::diffusion) {
          reflection.about(3, gas.energy_at(face.temperature()));
        } else if (face.isothermal() && (reader == Reader::sensor || face.velocity(axis) != 0)) {
          wall = face.temperature();
        }
      }
    }
    if (open_axis >= 0) return beyond(cell, open_axis, open_index);
    State<T> q = state_in_domain(cell);
    if (wall > 0) q = mirrored_in_temperature(q, wall);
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
