#pragma once

#include <array>

#include "weno/numerics/faces.hpp"

namespace spillway::weno {

/// The stress of the gas on a wall along the next two axes, the heat flux into it, and the pressure
/// and the temperature on it.
using WallLoad = std::array<double, 5>;

/// The viscous terms' own flux through a wall, so that it balances what drives the flow.
struct WallGauge {
  Gas gas;
  Viscosity<double> law = gas.viscosity_law<double>();

  /// `near` and `far` are the first two cells from the face. It has zeros where it is no wall,
  /// or a body covers it.
  [[nodiscard, gnu::noinline]] SPILLWAY_HOST_DEVICE WallLoad
  operator()(const Surroundings& outside, Cell cell, int axis, int side, const State<double>& near,
             const State<double>& far) const {
    const Grid& grid = outside.grid;
    const std::int64_t last = cell[axis];
    cell[axis] += 2 * side - 1;
    const FaceAt face = outside.face_at(cell, axis);
    if (!face.is_wall() || is_empty(near)) return {};
    const Primitives cells[2] = {gas.primitives(near), gas.primitives(is_empty(far) ? near : far)};
    double heat[2];
    double heat_rise[2];  // From the wall to each cell.
    double mu[2];
    double ghost_mu[2];
    for (int n = 0; n < 2; ++n) {
      const double squeeze = grid.squeeze(axis, last + n * (1 - 2 * side));
      heat[n] = gas.energy_at(gas.temperature(cells[n]));
      heat_rise[n] = face.isothermal() ? heat[n] - gas.energy_at(face.temperature()) : 0;
      mu[n] = law.at(heat[n]) * squeeze;
      ghost_mu[n] = law.at(heat[n] - 2 * heat_rise[n]) * squeeze;
    }
    const double inner = 2 * near_weight(ghost_mu[1], ghost_mu[0], mu[0], mu[1]);
    const double outer =
        far_weight(ghost_mu[0], mu[0], mu[1]) + far_weight(ghost_mu[1], ghost_mu[0], mu[0]);
    const auto flux = [&](double first, double second) {
      return (inner * first + outer * (first + second)) / (6 * grid.width[axis]);
    };
    WallLoad load = {
        0, 0, gas.gamma / gas.prandtl * flux(heat_rise[0], heat_rise[1]),
        1.5 * cells[0].pressure - 0.5 * cells[1].pressure,
        face.isothermal() ? face.temperature() : (9 * heat[0] - heat[1]) / (8 * gas.energy_at(1))};
    for (int t = 0; t < 2 && face.kind() == FaceRule::Kind::no_slip; ++t) {
      const int k = (axis + 1 + t) % 3;
      const double wall = face.velocity(k);
      load[t] = flux(cells[0].velocity[k] - wall, cells[1].velocity[k] - wall);
    }
    return load;
  }
};

}  // namespace spillway::weno
