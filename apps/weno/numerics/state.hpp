#pragma once

#include <array>

#include "weno/numerics/scalar.hpp"

namespace spillway::weno {

/// Density, three components of momentum and total energy, for each volume; or their fluxes.
/// A flow with fewer axes leaves the last components of momentum at zero.
template <class V>
using State = std::array<V, 5>;

inline constexpr int mass = 0;
inline constexpr int momentum = 1;
inline constexpr int energy = 4;

/// Whether a flow with `axes` axes has component `k` of a `State`.
WENO_INLINE constexpr bool has_component(int axes, int k) { return k <= axes || k == energy; }

/// All that a run shows has zeros in the cells of bodies.
template <class V>
WENO_INLINE bool is_empty(const State<V>& q) {
  return q[mass] == 0;
}

template <class To, class From>
WENO_INLINE State<To> converted(const State<From>& q) {
  return {static_cast<To>(q[0]), static_cast<To>(q[1]), static_cast<To>(q[2]),
          static_cast<To>(q[3]), static_cast<To>(q[4])};
}

template <class V>
WENO_INLINE V momentum_squared(const State<V>& q) {
  return fma(q[3], q[3], fma(q[2], q[2], q[1] * q[1]));
}

/// By way of the velocity, since the square of a momentum can leave FP32's range.
template <class V>
WENO_INLINE V internal_energy(const State<V>& q, const V& volume) {
  const V twice_kinetic = fma(q[3] * volume, q[3], fma(q[2] * volume, q[2], q[1] * volume * q[1]));
  return fma(V(-0.5), twice_kinetic, q[energy]);
}

/// What a sweep keeps of each cell: its state, with the momentum along the sweep first, and these.
inline constexpr int normal_velocity = 5;
inline constexpr int pressure = 6;
inline constexpr int sound_speed = 7;
inline constexpr int sweep_fields = 8;

template <class V>
WENO_INLINE std::array<V, sweep_fields> sweep_fields_of(const State<V>& q, const V& gamma) {
  const V volume = reciprocal(q[mass]);
  const V p = (gamma - V(1)) * internal_energy(q, volume);
  return {q[0], q[1], q[2], q[3], q[4], q[momentum] * volume, p, root(gamma * p * volume)};
}

}  // namespace spillway::weno
