#pragma once

// Derivatives for diagnostics and pictures, from a `star<2>` of the fields. They are of fourth
// order, and of second within two cells of a face that is not periodic, so they need no ghosts.

#include <array>

#include "weno/numerics/grid.hpp"

namespace spillway::weno {

template <int N, class Field>
SPILLWAY_HOST_DEVICE double along(const Field& field, int axis, int by) {
  if constexpr (N == 1) return field(by);
  if constexpr (N == 2) return field(axis == 1 ? by : 0, axis == 0 ? by : 0);
  if constexpr (N == 3) return field(axis == 2 ? by : 0, axis == 1 ? by : 0, axis == 0 ? by : 0);
}

class Slopes {
 public:
  explicit Slopes(const Grid& grid) : cells_(grid.cells), periodic_(grid.periodic) {
    for (int axis = 0; axis < 3; ++axis) per_width_[axis] = 1 / grid.width[axis];
  }

  /// `f` holds the values from two cells before `cell` to two after it.
  [[nodiscard]] SPILLWAY_HOST_DEVICE double of(const double (&f)[5], const Cell& cell,
                                               int axis) const {
    const std::int64_t before = cell[axis];
    const std::int64_t after = cells_[axis] - 1 - before;
    double change = (8 * (f[3] - f[1]) - (f[4] - f[0])) * (1.0 / 12);
    if (!periodic_[axis] && (before < 2 || after < 2)) {
      // Ghosts repeat the last cell, which makes this right for an axis of one or two cells too.
      change = (f[3] - f[1]) * (before + after < 2 ? 1 : 0.5);
      if (before == 0 && after > 1) change = 1.5 * (f[3] - f[2]) - 0.5 * (f[4] - f[3]);
      if (after == 0 && before > 1) change = 1.5 * (f[2] - f[1]) - 0.5 * (f[1] - f[0]);
    }
    return change * per_width_[axis];
  }

  template <int N, class Stencil>
  [[nodiscard]] SPILLWAY_HOST_DEVICE std::array<double, 3> vorticity(const Stencil& q,
                                                                     const Cell& cell) const {
    double gradient[3][3] = {};  // By axis, then by component.
    SPILLWAY_UNROLL
    for (int axis = 0; axis < (N > 1 ? N : 0); ++axis) {
      double volume[5];
      SPILLWAY_UNROLL
      for (int s = 0; s < 5; ++s) volume[s] = reciprocal(along<N>(q[mass], axis, s - 2));
      SPILLWAY_UNROLL
      for (int k = 0; k < N; ++k) {
        if (k == axis) continue;
        double velocity[5];
        SPILLWAY_UNROLL
        for (int s = 0; s < 5; ++s)
          velocity[s] = volume[s] * along<N>(q[momentum + k], axis, s - 2);
        gradient[axis][k] = of(velocity, cell, axis);
      }
    }
    return {gradient[1][2] - gradient[2][1], gradient[2][0] - gradient[0][2],
            gradient[0][1] - gradient[1][0]};
  }

 private:
  Cell cells_;
  std::array<bool, 3> periodic_;
  std::array<double, 3> per_width_{};
};

/// One cell's state, from `field(k)`.
template <int N, class V, class Field>
SPILLWAY_HOST_DEVICE State<V> state_from(const Field& field) {
  State<V> state{};
  SPILLWAY_UNROLL
  for (int k = 0; k <= N; ++k) state[k] = field(k);
  state[energy] = field(N + 1);
  return state;
}

/// Twice the kinetic energy, summed so that exchanging x and y changes no bit.
template <class V>
SPILLWAY_HOST_DEVICE V twice_kinetic(const State<V>& q, V volume) {
  return q[1] * volume * q[1] + q[2] * volume * q[2] + q[3] * volume * q[3];
}

}  // namespace spillway::weno
