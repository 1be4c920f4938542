#pragma once

// Conjugate gradients for minus the Laplacian, times the square of the spacing, in a box that is
// held at zero. Each sum is taken by the launch that makes its terms, so an iteration moves 80
// bytes for each cell. With launches of their own for the sums, it would move 104.

#include <spillway/spillway.hpp>
#include <utility>

namespace poisson {

namespace sw = spillway;
using Field = sw::Array<double, 3>;

class ConjugateGradients {
 public:
  /// Starts from zero.
  explicit ConjugateGradients(Field load)
      : r_(std::move(load)), u_(r_, r_.shape()), p_(r_, r_.shape()), squares_(squares_of(r_)) {}

  static double squares_of(const Field& r) {
    return sw::sum("squares", sw::read(r), SPILLWAY_KERNEL((double x) { return x * x; })).get();
  }

  /// Of the residual.
  [[nodiscard]] double squares() const { return squares_; }

  void iterate() {
    turn(u_, p_, r_, alpha_, beta_);
    Field q(p_, p_.shape());
    const auto curvature =
        sw::sum("laplace", sw::write(q), sw::read(p_, sw::star<1>, sw::constant(0.0)),
                SPILLWAY_KERNEL((double& q_i, auto p) {
                  q_i = 6 * p(0, 0, 0) - p(-1, 0, 0) - p(1, 0, 0) - p(0, -1, 0) - p(0, 1, 0) -
                        p(0, 0, -1) - p(0, 0, 1);
                  return p(0, 0, 0) * q_i;
                }));
    const double alpha = alpha_ = squares_ / curvature.get();
    const auto squares =
        sw::sum("step", sw::update(r_), sw::read(q), SPILLWAY_KERNEL((double& r_i, double q_i) {
                  r_i -= alpha * q_i;
                  return r_i * r_i;
                }));
    q = {};
    beta_ = squares.get() / squares_;
    squares_ = squares.get();
  }

  [[nodiscard]] Field solution() && {
    turn(u_, p_, r_, alpha_, beta_);
    return std::move(u_);
  }

  /// `u` takes its step along `p` only here, where `p` is read anyway.
  static void turn(Field& u, Field& p, const Field& r, double alpha, double beta) {
    sw::for_each("turn", sw::update(u), sw::update(p), sw::read(r),
                 SPILLWAY_KERNEL((double& u_i, double& p_i, double r_i) {
                   u_i += alpha * p_i;
                   p_i = r_i + beta * p_i;
                 }));
  }

 private:
  Field r_;
  Field u_;
  Field p_;
  double squares_;
  double alpha_ = 0;
  double beta_ = 0;
};

}  // namespace poisson
