#pragma once

#include <cstdint>

#include "weno/numerics/gas.hpp"
#include "weno/numerics/slopes.hpp"

namespace spillway::weno {

// clang-format off
enum class PictureField : std::uint8_t {
  density, pressure, schlieren, vorticity, temperature, mach, u, v, w,
};
// clang-format on

/// Summed so that exchanging x and y changes no bit.
template <class V>
SPILLWAY_HOST_DEVICE V pressure_of(const State<V>& q, V gamma) {
  const V volume = 1 / q[mass];
  const V twice_kinetic = q[1] * volume * q[1] + q[2] * volume * q[2] + q[3] * volume * q[3];
  return (gamma - 1) * (q[energy] - twice_kinetic / 2);
}

template <class T>
struct PictureValues {
  Block<T> block;  ///< With neighbours two cells deep.
  Grid grid;       ///< Its stations are not used.
  Gas gas;
  PictureField field;
  int across;
  float* values;

  [[nodiscard]] std::int64_t items() const { return block.cells(); }

  SPILLWAY_HOST_DEVICE void operator()(std::int64_t item) const {
    const Cell cell = nth_cell(item, block.size);
    values[block.offset(cell)] = static_cast<float>(value_at(cell));
  }

 private:
  /// Along a straight line, so that a derivative is that of the gas.
  SPILLWAY_HOST_DEVICE static void continue_into_bodies(State<double> (&line)[5]) {
    bool covered[5] = {};
    for (const int s : {1, 3, 0, 4}) {
      const int inward = s < 2 ? 1 : -1;
      covered[s] = is_empty(line[s]) || covered[s + inward];
      const State<double>& last = line[s + inward];
      const State<double>& before = is_empty(line[s + 2 * inward]) ? last : line[s + 2 * inward];
      for (int k = 0; k < 5 && covered[s]; ++k) line[s][k] = 2 * last[k] - before[k];
    }
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE double value_at(const Cell& cell) const {
    const auto state = [&](int axis, int by) {
      return converted<double>(block.state(block.offset(cell) + by * block.stride[axis]));
    };
    if (is_empty(state(0, 0))) return NAN;
    if (field == PictureField::vorticity || field == PictureField::schlieren) {
      State<double> lines[3][5] = {};
      std::array<double, 3> per_width{};
      for (int axis = 0; axis < block.axes; ++axis) {
        per_width[axis] = block.squeeze(axis, cell[axis]) / grid.width[axis];
        for (int s = 0; s < 5; ++s) {
          State<double>& q = lines[axis][s] = state(axis, s - 2);
          for (int k = momentum; k < energy; ++k) q[k] /= q[mass];
        }
        continue_into_bodies(lines[axis]);
      }
      const auto cells = [&](int axis, int by) { return lines[axis][by + 2]; };
      const Slopes<double> slopes(grid, block.axes, shifted(cell, block.origin), per_width);
      if (field == PictureField::vorticity) return slopes.vorticity(cells)[across];
      return std::hypot(std::hypot(slopes.of(cells, mass, 0), slopes.of(cells, mass, 1)),
                        slopes.of(cells, mass, 2));
    }
    const State<double> q = state(0, 0);
    const Primitives here = gas.primitives(q);
    if (field == PictureField::density) return here.density;
    if (field == PictureField::pressure) return pressure_of(q, gas.gamma);
    if (field == PictureField::temperature) return gas.temperature(here);
    if (field == PictureField::mach)
      return std::sqrt(momentum_squared(q)) / here.density / gas.sound(here);
    return here.velocity[static_cast<int>(field) - static_cast<int>(PictureField::u)];
  }
};

}  // namespace spillway::weno
