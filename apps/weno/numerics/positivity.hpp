#pragma once

// The flux limiter of Hu, Adams and Shu (2013). With `a` the larger signal speed of a face's two
// cells, it blends in first-order flux until `a q - flux` on the left and `a q + flux` on the right
// have positive density and pressure. A forward Euler step is a convex sum of such states when the
// CFL number is at most 1/2, so the limiter need not know the time step.

#include "weno/numerics/state.hpp"

namespace spillway::weno {

template <class V>
WENO_INLINE State<V> moved(const V& speed, const State<V>& q, const State<V>& flux) {
  State<V> result;
  WENO_UNROLL
  for (int k = 0; k < 5; ++k) result[k] = fma(speed, q[k], flux[k]);
  return result;
}

/// The share of the way from `safe` to `wanted` that keeps a concave quantity above a small part of
/// `safe`. Zero if either is not a number.
template <class V>
WENO_INLINE V safe_share(const V& safe, const V& wanted) {
  const V floor = V(1e-3) * safe;
  const V share = select(wanted > floor, V(1), (safe - floor) * reciprocal(safe - wanted));
  return select(share > V(0) && safe > V(0), share, V(0));
}

template <class V>
WENO_INLINE State<V> blend(const State<V>& low, const State<V>& high, const V& share) {
  State<V> result;
  WENO_UNROLL
  for (int k = 0; k < 5; ++k) {
    result[k] = select(share > V(0), fma(share, high[k] - low[k], low[k]), low[k]);
  }
  return result;
}

template <class V>
WENO_INLINE State<V> euler_flux(const State<V>& q, const V& u, const V& p) {
  return {q[momentum], fma(u, q[momentum], p), u * q[2], u * q[3], u * (q[energy] + p)};
}

/// `cells(s, field)` gives the sweep's fields, and the face lies after the cell `left`.
template <class V, class Cells>
WENO_INLINE State<V> keep_positive(const State<V>& flux, const Cells& cells, int left) {
  const int right = left + 1;
  const V speed = larger(abs(cells(left, normal_velocity)) + cells(left, sound_speed),
                         abs(cells(right, normal_velocity)) + cells(right, sound_speed));
  State<V> q[2];
  WENO_UNROLL
  for (int k = 0; k < 5; ++k) {
    q[0][k] = cells(left, k);
    q[1][k] = cells(right, k);
  }
  // The left state comes out negated, which saves negating the flux.
  const State<V> before = moved(-speed, q[0], flux);
  const State<V> after = moved(speed, q[1], flux);
  const auto fine = before[mass] < V(0) && after[mass] > V(0) &&
                    before[mass] * before[energy] > V(0.5) * momentum_squared(before) &&
                    after[mass] * after[energy] > V(0.5) * momentum_squared(after);
  if (all(fine)) return flux;

  const State<V> from = euler_flux(q[0], cells(left, normal_velocity), cells(left, pressure));
  const State<V> to = euler_flux(q[1], cells(right, normal_velocity), cells(right, pressure));
  State<V> low;
  WENO_UNROLL
  for (int k = 0; k < 5; ++k) low[k] = V(0.5) * fma(speed, q[0][k] - q[1][k], from[k] + to[k]);
  const State<V> safe[2] = {moved(-speed, q[0], low), moved(speed, q[1], low)};
  State<V> limited = blend(
      low, flux,
      smaller(safe_share(-safe[0][mass], -before[mass]), safe_share(safe[1][mass], after[mass])));
  const auto heat = [](const State<V>& state) {
    return internal_energy(state, reciprocal(state[mass]));
  };
  limited = blend(low, limited,
                  smaller(safe_share(-heat(safe[0]), -heat(moved(-speed, q[0], limited))),
                          safe_share(heat(safe[1]), heat(moved(speed, q[1], limited)))));
  WENO_UNROLL
  for (int k = 0; k < 5; ++k) limited[k] = select(fine, flux[k], limited[k]);
  return limited;
}

}  // namespace spillway::weno
