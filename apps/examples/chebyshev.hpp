#pragma once

// Chebyshev's iteration for the equation of conjugate_gradients.hpp. It takes its coefficients from
// the operator's extreme eigenvalues and not from sums, so nothing waits for a result.

#include <cmath>
#include <numbers>
#include <spillway/spillway.hpp>
#include <utility>

namespace poisson {

namespace sw = spillway;
using Field = sw::Array<double, 3>;

class Chebyshev {
 public:
  /// Starts from zero, in a cube.
  explicit Chebyshev(Field load)
      : load_(std::move(load)),
        old_(load_, load_.shape()),
        now_(load_, load_.shape()),
        rho_(std::cos(std::numbers::pi / static_cast<double>(load_.shape()[0] + 1))) {}

  /// So many iterations make the error smaller by `factor`.
  [[nodiscard]] int iterations_for(double factor) const {
    return static_cast<int>(std::ceil(std::acosh(factor) / std::acosh(1 / rho_)));
  }

  void iterate() {
    const double weight = weight_;
    sw::for_each("chebyshev", sw::update(old_), sw::read(now_, sw::star<1>, sw::constant(0.0)),
                 sw::read(load_), SPILLWAY_KERNEL((double& old, auto u, double f) {
                   const double around = u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) +
                                         u(0, 0, -1) + u(0, 0, 1);
                   old += weight * ((around + f) * (1.0 / 6) - old);
                 }));
    std::swap(old_, now_);
    weight_ = 1 / (1 - rho_ * rho_ * (std::exchange(first_, false) ? 0.5 : weight_ / 4));
  }

  [[nodiscard]] Field solution() && { return std::move(now_); }

 private:
  Field load_;
  Field old_;
  Field now_;
  double rho_;  ///< The factor by which a step of Jacobi's method shrinks the smoothest error.
  double weight_ = 1;
  bool first_ = true;
};

}  // namespace poisson
