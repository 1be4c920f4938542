// Conjugate gradients for Poisson's equation in a unit cube that is held at zero: poisson [SIDE]
// It prints the number of iterations, and the largest difference from the known solution.

#include <iostream>
#include <spillway/spillway.hpp>

namespace sw = spillway;

namespace {

using Field = sw::Array<double, 3>;

double dot(const Field& a, const Field& b) {
  return sw::sum("dot", sw::read(a), sw::read(b),
                 SPILLWAY_KERNEL((double x, double y) { return x * y; }))
      .get();
}

/// Minus the Laplacian, times the square of the spacing.
Field apply(const Field& u) {
  return sw::map("laplace", sw::read(u, sw::star<1>, sw::constant(0.0)), SPILLWAY_KERNEL((auto t) {
                   return 6 * t(0, 0, 0) - t(-1, 0, 0) - t(1, 0, 0) - t(0, -1, 0) - t(0, 1, 0) -
                          t(0, 0, -1) - t(0, 0, 1);
                 }));
}

/// Adds the solution of `apply(u) = r` to `u`, and returns the number of iterations.
int solve(Field& u, Field r) {
  Field p(r, r.shape());
  double squares = dot(r, r);
  double beta = 0;
  int iterations = 0;
  for (const double enough = 1e-24 * squares; squares > enough; ++iterations) {
    sw::for_each("turn", sw::update(p), sw::read(r),
                 SPILLWAY_KERNEL((double& p_i, double r_i) { p_i = r_i + beta * p_i; }));
    const Field q = apply(p);
    const double alpha = squares / dot(p, q);
    sw::for_each("step", sw::update(u), sw::update(r), sw::read(p), sw::read(q),
                 SPILLWAY_KERNEL((double& u_i, double& r_i, double p_i, double q_i) {
                   u_i += alpha * p_i;
                   r_i -= alpha * q_i;
                 }));
    const double before = std::exchange(squares, dot(r, r));
    beta = squares / before;
  }
  return iterations;
}

void check(sw::Runtime& runtime, std::int64_t side) {
  // The solution is a product of parabolas, which second differences get exactly.
  const double h = 1.0 / static_cast<double>(side + 1);
  Field exact(runtime, {side, side, side});
  Field load(exact, exact.shape());
  sw::for_each("start", sw::write(exact), sw::write(load), sw::position,
               SPILLWAY_KERNEL((double& u, double& f, sw::Index<3> i) {
                 double b[3];
                 for (int axis = 0; axis < 3; ++axis) {
                   const double x = h * static_cast<double>(i[axis] + 1);
                   b[axis] = 4 * x * (1 - x);
                 }
                 u = b[0] * b[1] * b[2];
                 f = 8 * h * h * (b[0] * b[1] + b[1] * b[2] + b[2] * b[0]);
               }));
  Field u(exact, exact.shape());
  const int iterations = solve(u, std::move(load));
  const double error = sw::max("error", sw::read(u), sw::read(exact),
                               SPILLWAY_KERNEL((double a, double b) { return std::fabs(a - b); }))
                           .get();
  if (runtime.rank() == 0) std::cout << iterations << ' ' << error << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  return sw::run(argc, argv,
                 [&](sw::Runtime& runtime) { check(runtime, argc > 1 ? std::stoi(argv[1]) : 64); });
}
