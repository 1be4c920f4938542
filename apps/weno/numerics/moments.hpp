#pragma once

// What the statistics add up, and the means that come of it.

#include <array>

#include "weno/numerics/lattice.hpp"
#include "weno/numerics/wall_load.hpp"

namespace spillway::weno {

/// Where each sum starts. Checkpoints hold them in this order.
namespace sums {
inline constexpr int density = 0;
inline constexpr int velocity = 1;
inline constexpr int pressure = 4;
inline constexpr int temperature = 5;
inline constexpr int mass_flux = 6;
inline constexpr int momentum_flux = 9;  ///< xx, yy, zz, xy, yz and zx.
inline constexpr int heat_flux = 15;
inline constexpr int density_squared = 18;
inline constexpr int pressure_squared = 19;
inline constexpr int heat_squared = 20;  ///< rho T^2.
inline constexpr int walls = 21;         ///< A `WallLoad` for each axis, in the cells on its faces.
inline constexpr int solid = 36;         ///< The weight of the samples that lay in bodies.
inline constexpr int count = 37;
}  // namespace sums

using Sums = std::array<double, sums::count>;

/// Each but the last is made from the sum at its place.
inline constexpr std::array mean_names{"density",
                                       "u",
                                       "v",
                                       "w",
                                       "pressure",
                                       "temperature",
                                       "favre_u",
                                       "favre_v",
                                       "favre_w",
                                       "rho_uu",
                                       "rho_vv",
                                       "rho_ww",
                                       "rho_uv",
                                       "rho_vw",
                                       "rho_uw",
                                       "rho_uT",
                                       "rho_vT",
                                       "rho_wT",
                                       "density_variance",
                                       "pressure_variance",
                                       "rho_TT",
                                       "favre_temperature"};

/// `weight` is the sum of the samples' weights, and `constant` the gas's.
SPILLWAY_HOST_DEVICE inline double mean_of(const Sums& all, int k, double weight, double constant) {
  using namespace sums;
  if (all[density] == 0) return 0;
  const auto mean = [&](int which) { return all[which] / (weight - all[solid]); };
  const auto favre = [&](int axis) { return all[mass_flux + axis] / all[density]; };
  const double favre_temperature = all[sums::pressure] / (constant * all[density]);
  if (k < mass_flux) return mean(k);
  if (k < momentum_flux) return favre(k - mass_flux);
  if (const int n = k - momentum_flux; k < heat_flux)
    return mean(k) - mean(mass_flux + n % 3) * favre((n + n / 3) % 3);
  if (k < density_squared) return mean(k) - mean(mass_flux + k - heat_flux) * favre_temperature;
  if (k == density_squared) return mean(k) - mean(density) * mean(density);
  if (k == pressure_squared) return mean(k) - mean(sums::pressure) * mean(sums::pressure);
  if (k == heat_squared) return mean(k) - mean(density) * favre_temperature * favre_temperature;
  return favre_temperature;
}

/// One sample. One thread adds up each line in its order, so the bits do not depend on the tiles.
template <class T>
struct SumLines {
  Block<T> block;  ///< With neighbours one cell deep.
  Surroundings outside;
  WallGauge gauge;
  int axis;  ///< Of the lines, or -1 if each cell adds to sums of its own.
  double weight;
  Lattice lines;
  Sums* results;

  [[nodiscard]] std::int64_t items() const { return lines.extent.cells(); }

  SPILLWAY_HOST_DEVICE void operator()(std::int64_t item) const {
    const Cell first = nth_cell(item, lines.extent.size);
    Sums& result = results[lines.offset(first)];
    Sums all = axis < 0 ? result : Sums{};
    for (std::int64_t i = 0; i < (axis < 0 ? 1 : block.size[axis]); ++i) {
      const Cell cell = shifted(first, {axis == 0 ? i : 0, axis == 1 ? i : 0, axis == 2 ? i : 0});
      const double share = axis < 0 || block.stations[axis] == nullptr
                               ? weight
                               : weight / block.stations[axis][i].squeeze;
      const State<double> q = state(block.offset(cell));
      if (is_empty(q)) {
        all[sums::solid] += share;
        continue;
      }
      add_gas(all, share, q);
      WENO_UNROLL
      for (int normal = 0; normal < 3; ++normal) add_wall(all, share, cell, normal);
    }
    result = all;
  }

 private:
  [[nodiscard]] WENO_INLINE State<double> state(std::int64_t at) const {
    return converted<double>(block.state(at));
  }

  WENO_INLINE void add_gas(Sums& all, double share, const State<double>& q) const {
    const auto add = [&](int k, double value) { all[k] = fma(share, value, all[k]); };
    const Primitives gas = gauge.gas.primitives(q);
    const double heat = gauge.gas.temperature(gas);
    add(sums::density, gas.density);
    add(sums::pressure, gas.pressure);
    add(sums::temperature, heat);
    WENO_UNROLL
    for (int k = 0; k < 3; ++k) {
      add(sums::velocity + k, gas.velocity[k]);
      add(sums::mass_flux + k, q[momentum + k]);
      add(sums::momentum_flux + k, q[momentum + k] * gas.velocity[k]);
      add(sums::momentum_flux + 3 + k, q[momentum + k] * gas.velocity[(k + 1) % 3]);
      add(sums::heat_flux + k, q[momentum + k] * heat);
    }
    add(sums::density_squared, gas.density * gas.density);
    add(sums::pressure_squared, gas.pressure * gas.pressure);
    add(sums::heat_squared, gas.density * heat * heat);
  }

  WENO_INLINE void add_wall(Sums& all, double share, const Cell& cell, int normal) const {
    const Cell place = shifted(cell, block.origin);
    const int side = place[normal] == 0 ? 0 : 1;
    if (outside.grid.periodic[normal] || place[normal] != side * (outside.grid.cells[normal] - 1))
      return;
    const std::int64_t at = block.offset(cell);
    const WallLoad load = gauge(outside, place, normal, side, state(at),
                                state(at + (1 - 2 * side) * block.stride[normal]));
    WENO_UNROLL
    for (int k = 0; k < 5; ++k) all[sums::walls + 5 * normal + k] += share * load[k];
  }
};

struct AddSums {
  Lattice cells;
  const Sums* sample;
  Sums* total;

  [[nodiscard]] std::int64_t items() const { return sums::count * cells.extent.cells(); }

  SPILLWAY_HOST_DEVICE void operator()(std::int64_t item) const {
    const std::int64_t at = cells.nth(item / sums::count);
    total[at][item % sums::count] += sample[at][item % sums::count];
  }
};

struct TakeMean {
  Lattice cells;
  const Sums* total;
  double* means;
  int which;
  double weight;
  double constant;

  [[nodiscard]] std::int64_t items() const { return cells.extent.cells(); }

  SPILLWAY_HOST_DEVICE void operator()(std::int64_t item) const {
    means[cells.nth(item)] = mean_of(total[cells.nth(item)], which, weight, constant);
  }
};

}  // namespace spillway::weno
