// Conjugate gradients for Poisson's equation in a unit cube that is held at zero: poisson [SIDE]
// It prints the number of iterations, and the largest difference from the known solution.

#include <iostream>
#include <spillway/spillway.hpp>

#include "conjugate_gradients.hpp"

namespace sw = spillway;

namespace {

using poisson::Field;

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
  poisson::ConjugateGradients solver(std::move(load));
  int iterations = 0;
  for (const double enough = 1e-24 * solver.squares(); solver.squares() > enough; ++iterations) {
    solver.iterate();
  }
  const Field u = std::move(solver).solution();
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
