#pragma once

// WENO of order 2 R - 1, with the weights of Jiang and Shu (1996) or the Z weights of Borges et al.
// (2008). Values are expected to be dimensionless, so that one epsilon suits all units.

#include <cstdint>
#include <type_traits>

#include "weno/numerics/coefficients.hpp"
#include "weno/numerics/scalar.hpp"

namespace spillway::weno {

enum class Weights : std::uint8_t { z, js };

template <class T>
constexpr T epsilon_of(Weights weights) {
  if (weights == Weights::js) return T(1e-6);
  return std::is_same_v<T, float> ? T(1e-30) : T(1e-40);
}

/// Turns the indicators into weights, short of the linear weights and of a common factor. That
/// factor is the product of all the denominators, which saves R divisions.
template <int R, class V>
WENO_INLINE void weigh(V (&beta)[R], V tau, Weights weights, V (&weight)[R]) {
  constexpr bool single = std::is_same_v<typename ScalarOf<V>::type, float>;
  if constexpr (single || R > 3) {
    // The product would leave the type's range. The floor keeps R - 1 squares inside it, and is
    // too low to give a rough stencil a weight that the type could show.
    constexpr double floor = single ? 1e-4 : 1e-24;
    V sum = beta[0];
    WENO_UNROLL
    for (int k = 1; k < R; ++k) sum = sum + beta[k];
    const V scale = V(1000) * reciprocal(sum);
    WENO_UNROLL
    for (int k = 0; k < R; ++k) beta[k] = fma(beta[k], scale, V(floor));
    tau = tau * scale;
  }
  // Above order 5, Z weights ring at shocks unless they are squared too.
  if (R > 3 || weights == Weights::js) {
    WENO_UNROLL
    for (int k = 0; k < R; ++k) beta[k] = beta[k] * beta[k];
  }
  tau = R > 3 ? tau * tau : abs(tau);

  weight[1] = beta[0];
  WENO_UNROLL
  for (int k = 2; k < R; ++k) weight[k] = weight[k - 1] * beta[k - 1];
  V later = beta[R - 1];
  WENO_UNROLL
  for (int k = R - 2; k > 0; --k) {
    weight[k] = weight[k] * later;
    later = later * beta[k];
  }
  weight[0] = later;
  if (weights == Weights::z) {
    const V product = later * beta[0];
    WENO_UNROLL
    for (int k = 0; k < R; ++k) weight[k] = fma(tau, weight[k], product);
  }
}

/// Order 5 by hand: once the squares are completed, two of the indicators share a term. They are
/// 3/4 of Jiang and Shu's.
template <class V>
WENO_INLINE V fifth_order(const V (&d)[4], const V& centre, Weights weights, const V& epsilon) {
  const V floor = V(0.75) * epsilon;
  const V upwind = fma(V(39.0 / 64) * d[1], d[1], floor);
  const V downwind = fma(V(39.0 / 64) * d[2], d[2], floor);
  const V far = fma(V(-11.0 / 8), d[1], d[0]);
  const V middle = fma(V(-5.0 / 8), d[2], d[1]);
  const V near = fma(V(-11.0 / 8), d[2], d[3]);
  V beta[3] = {fma(far, far, upwind), fma(middle, middle, downwind), fma(near, near, downwind)};
  V w[3];
  weigh(beta, beta[0] - beta[2], weights, w);
  const V inner = fma(w[1], fma(V(0.5), d[1], d[2]), w[2] * fma(V(-0.25), d[3], d[2]));
  const V change = fma(V(6), inner, w[0] * fma(V(2.5), d[1], -d[0]));
  return fma(change, reciprocal(fma(V(18), w[1], fma(V(9), w[2], V(3) * w[0]))), centre);
}

template <int R, class V>
WENO_INLINE V any_order(const V (&d)[2 * R - 2], const V& centre, Weights weights,
                        const V& epsilon) {
  constexpr Coefficients<R> table = coefficients_of<R>;
  V beta[R];
  V tau = V(0);
  WENO_UNROLL
  for (int k = 0; k < R; ++k) {
    beta[k] = epsilon;
    WENO_UNROLL
    for (int j = 0; j < R - 1; ++j) {
      V term = d[k + j];
      WENO_UNROLL
      for (int i = j + 1; i < R - 1; ++i) term = fma(V(table.square[k][i][j]), d[k + i], term);
      beta[k] = fma(V(table.square[k][j][j]) * term, term, beta[k]);
    }
    tau = k == 0 ? beta[0] : fma(V(table.global[k]), beta[k], tau);
  }
  V w[R];
  weigh(beta, tau, weights, w);
  V change = V(0);
  V sum = w[0];
  WENO_UNROLL
  for (int k = 0; k < R; ++k) {
    V value = V(table.linear[k] * table.value[k][0]) * d[k];
    WENO_UNROLL
    for (int j = 1; j < R - 1; ++j) {
      value = fma(V(table.linear[k] * table.value[k][j]), d[k + j], value);
    }
    change = fma(w[k], value, change);
    if (k > 0) sum = fma(V(table.linear[k]), w[k], sum);
  }
  return fma(change, reciprocal(sum), centre);
}

/// The value at the face after the middle one of `values`, which run with the wind.
template <int R, class V>
WENO_INLINE V reconstruct(const V (&values)[2 * R - 1], Weights weights, const V& epsilon) {
  V differences[2 * R - 2];
  WENO_UNROLL
  for (int i = 0; i < 2 * R - 2; ++i) differences[i] = values[i + 1] - values[i];
  if constexpr (R == 3) {
    return fifth_order(differences, values[R - 1], weights, epsilon);
  } else {
    return any_order<R>(differences, values[R - 1], weights, epsilon);
  }
}

}  // namespace spillway::weno
