#pragma once

// The central flux of order 2 R, in a split form that adds no error to the kinetic energy and keeps
// a uniform pressure and velocity uniform (Shima, Kuya, Tamaki and Kawai 2021). It is a weighted
// sum of the fluxes between pairs of cells (Pirozzoli 2010).

#include "weno/numerics/state.hpp"

namespace spillway::weno {

/// Like a `State`, but with half the velocity in place of the momentum, and the pressure last.
template <class V>
WENO_INLINE State<V> pair_fields_of(const State<V>& q, const V& gamma) {
  const V volume = reciprocal(q[mass]);
  const V half = V(0.5) * volume;
  return {q[mass], q[1] * half, q[2] * half, q[3] * half,
          (gamma - V(1)) * internal_energy(q, volume)};
}

/// The flux along the velocity's component `normal`, short of the factors in `PairScales`. It has
/// the same bits with `a` and `b` exchanged.
template <class V>
WENO_INLINE State<V> pair_flux(const State<V>& a, const State<V>& b, int normal,
                               const V& per_gamma_less_one) {
  const int n = momentum + normal;
  const V speed = a[n] + b[n];
  const V flow = (a[mass] + b[mass]) * speed;
  const V push = a[4] + b[4];
  const V kinetic = fma(a[3], b[3], fma(a[2], b[2], a[1] * b[1]));
  const V work = fma(V(0.5) * per_gamma_less_one * speed, push, a[4] * b[n] + b[4] * a[n]);
  State<V> flux = {flow, V(0), V(0), V(0), fma(flow, kinetic, work)};
  WENO_UNROLL
  for (int k = momentum; k < energy; ++k)
    flux[k] = k == n ? fma(flow, speed, push) : flow * (a[k] + b[k]);
  return flux;
}

/// What the `pair_flux` of two cells counts for, by how far they are apart.
template <int R>
struct PairScales {
  double weights[R + 1] = {};

  constexpr PairScales() {
    double product = -1;
    for (int apart = 1; apart <= R; ++apart) {
      product *= -static_cast<double>(R + 1 - apart) / (R + apart);
      weights[apart] = product / apart;
    }
  }

  [[nodiscard]] WENO_INLINE constexpr double of(int apart, int k) const {
    return (k == energy ? 2 : 1) * weights[apart];
  }
};

/// The flux through the face amid `cells(0)` to `cells(2 R - 1)`, along their first velocity.
template <int R, class V, class Cells>
WENO_INLINE State<V> central_flux(const Cells& cells, const V& per_gamma_less_one) {
  constexpr PairScales<R> scales;
  State<V> flux = {V(0), V(0), V(0), V(0), V(0)};
  WENO_UNROLL
  for (int apart = R; apart > 0; --apart) {
    const auto pair = [&](int back) {
      return pair_flux(cells(R - 1 - back), cells(R - 1 - back + apart), 0, per_gamma_less_one);
    };
    // A pair and its mirror image are added first, so that a mirrored flow has the mirrored bits.
    WENO_UNROLL
    for (int back = 0; 2 * back < apart; ++back) {
      const bool alone = 2 * back + 1 == apart;
      const State<V> one = pair(back);
      const State<V> other = alone ? one : pair(apart - 1 - back);
      WENO_UNROLL
      for (int k = 0; k < 5; ++k)
        flux[k] = fma(V(scales.of(apart, k)), alone ? one[k] : one[k] + other[k], flux[k]);
    }
  }
  return flux;
}

/// The flux into `cells(0)` less the flux out of it. The pairs that pass over the cell cancel.
template <int R, class V, class Cells>
WENO_INLINE State<V> central_gain(const Cells& cells, int normal, const V& per_gamma_less_one) {
  constexpr PairScales<R> scales;
  State<V> gain = {V(0), V(0), V(0), V(0), V(0)};
  WENO_UNROLL
  for (int apart = R; apart > 0; --apart) {
    const State<V> in = pair_flux(cells(-apart), cells(0), normal, per_gamma_less_one);
    const State<V> out = pair_flux(cells(0), cells(apart), normal, per_gamma_less_one);
    WENO_UNROLL
    for (int k = 0; k < 5; ++k) gain[k] = fma(V(scales.of(apart, k)), in[k] - out[k], gain[k]);
  }
  return gain;
}

/// `central_flux` from the fields of a sweep, as `face_flux` takes them.
template <int R, class V, class Cells>
WENO_INLINE State<V> central_face_flux(const Cells& cells, const V& per_gamma_less_one) {
  State<V> fields[2 * R];
  WENO_UNROLL
  for (int s = 0; s < 2 * R; ++s) {
    const V half = V(0.5) * reciprocal(cells(s, mass));
    fields[s] = {cells(s, mass), cells(s, 1) * half, cells(s, 2) * half, cells(s, 3) * half,
                 cells(s, pressure)};
  }
  return central_flux<R, V>([&](int s) { return fields[s]; }, per_gamma_less_one);
}

}  // namespace spillway::weno
