#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "weno/solver/readings.hpp"

namespace spillway::weno {

/// The uniform force that holds a mass flow. It changes only when the time step is chosen, so the
/// steps between need no result.
struct Drive {
  double force = 0;
  double last_flow = 0;
  double last_time = std::numeric_limits<double>::max();

  /// Makes up for the drag that has acted since the last call, and for the error within `steps`.
  void steer(const Physics& physics, const Means& now, double time, double dt, double steps) {
    const double drag = time > last_time ? force - (now.flow - last_flow) / (time - last_time) : 0;
    // A stage takes the square of its kick out of the heat, so the kick must be well below sound.
    const double gamma = physics.gas.gamma;
    const double most =
        0.05 * std::sqrt(gamma * (gamma - 1) * now.mass * (now.energy - now.kinetic));
    const double error = physics.mass_flow.value_or(MassFlow{}).mean - now.flow;
    force = drag + std::max(-most, std::min(error / steps, most)) / dt;
    last_flow = now.flow;
    last_time = time;
  }
};

}  // namespace spillway::weno
