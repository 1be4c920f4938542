#pragma once

// The constants of WENO of order 2 R - 1, derived at compile time from their definitions (Jiang and
// Shu 1996). They apply to first differences: stencil `k` has the differences `k` to `k + R - 2`.

#include <array>

namespace spillway::weno {

template <int R>
struct Coefficients {
  /// The weights that give the full order, up to a common factor.
  double linear[R] = {};
  /// A stencil's value at the face, less the upwind cell's.
  double value[R][R - 1] = {};
  /// A stencil's smoothness indicator is the sum over `j` of
  /// `square[k][j][j] * (d[j] + sum of square[k][i][j] * d[i] for i > j)^2`.
  double square[R][R - 1][R - 1] = {};
  /// The combination of indicators that is smallest on smooth data (Castro, Costa and Don 2011).
  double global[R] = {};
};

namespace derivation {

/// By rising power of x, in units of a cell, from the upwind cell's centre.
using Polynomial = std::array<double, 6>;

constexpr Polynomial derivative(const Polynomial& p) {
  Polynomial result{};
  for (int i = 1; i < 6; ++i) result[i - 1] = i * p[i];
  return result;
}

constexpr double half_to_the(int power) { return 1.0 / (1 << power); }

/// The polynomial whose means over `count` cells from `first` are 0, and 1 from the cell `jump` on.
constexpr Polynomial step(int first, int count, int jump) {
  Polynomial integral{};
  for (int edge = jump + 1; edge <= first + count; ++edge) {
    Polynomial term{static_cast<double>(edge - jump)};
    for (int other = first; other <= first + count; ++other) {
      if (other == edge) continue;
      for (int i = 5; i >= 0; --i) {
        term[i] = ((i > 0 ? term[i - 1] : 0) - (other - 0.5) * term[i]) / (edge - other);
      }
    }
    for (int i = 0; i < 6; ++i) integral[i] += term[i];
  }
  return derivative(integral);
}

/// The integral over the upwind cell of the products of all the derivatives.
constexpr double roughness(Polynomial p, Polynomial q) {
  double sum = 0;
  for (int order = 1; order < 5; ++order) {
    p = derivative(p);
    q = derivative(q);
    for (int i = 0; i < 6; ++i) {
      for (int j = i % 2; j < 6; j += 2) sum += p[i] * q[j] * half_to_the(i + j) / (i + j + 1);
    }
  }
  return sum;
}

constexpr double binomial(int n, int k) {
  double result = 1;
  for (int i = 1; i <= k; ++i) result = result * (n + 1 - i) / i;
  return result;
}

}  // namespace derivation

template <int R>
constexpr Coefficients<R> derive_coefficients() {
  using namespace derivation;
  constexpr double global[4][5] = {{1, -1}, {1, 0, -1}, {1, 3, -3, -1}, {1, 2, -6, 2, 1}};
  Coefficients<R> result;
  for (int k = 0; k < R; ++k) {
    result.linear[k] = binomial(R, k) * binomial(R - 1, k);
    result.global[k] = global[R - 2][k];
    const int first = k + 1 - R;
    auto& square = result.square[k];
    for (int j = 0; j < R - 1; ++j) {
      const Polynomial p = step(first, R, first + j + 1);
      result.value[k][j] = first + j < 0 ? -1 : 0;
      for (int i = 0; i < 6; ++i) result.value[k][j] += p[i] * half_to_the(i);
      for (int i = j; i < R - 1; ++i) {  // A column of the factors L D L^T.
        square[i][j] = roughness(step(first, R, first + i + 1), p);
        for (int m = 0; m < j; ++m) square[i][j] -= square[i][m] * square[m][m] * square[j][m];
        if (i > j) square[i][j] /= square[j][j];
      }
    }
  }
  return result;
}

template <int R>
inline constexpr Coefficients<R> coefficients_of = derive_coefficients<R>();

}  // namespace spillway::weno
