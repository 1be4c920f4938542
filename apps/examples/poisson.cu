// Poisson's equation in a unit cube that is held at zero: poisson [SIDE [chebyshev]]
// It prints the number of iterations, and the largest difference from the known solution.

#include <iostream>
#include <spillway/spillway.hpp>

#include "chebyshev.hpp"
#include "conjugate_gradients.hpp"

namespace sw = spillway;

namespace {

using poisson::Field;

Field by_conjugate_gradients(Field load, int& iterations) {
  poisson::ConjugateGradients solver(std::move(load));
  for (const double enough = 1e-24 * solver.squares(); solver.squares() > enough; ++iterations) {
    solver.iterate();
  }
  return std::move(solver).solution();
}

Field by_chebyshev(Field load, int& iterations) {
  poisson::Chebyshev solver(std::move(load));
  for (; iterations < solver.iterations_for(1e12); ++iterations) solver.iterate();
  return std::move(solver).solution();
}

void check(sw::Runtime& runtime, std::int64_t side, std::string_view method) {
  if (method != "chebyshev" && !method.empty()) throw sw::UsageError("poisson [SIDE [chebyshev]]");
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
  int iterations = 0;
  const Field u =
      (method.empty() ? by_conjugate_gradients : by_chebyshev)(std::move(load), iterations);
  const double error = sw::max("error", sw::read(u), sw::read(exact),
                               SPILLWAY_KERNEL((double a, double b) { return std::fabs(a - b); }))
                           .get();
  if (runtime.rank() == 0) std::cout << iterations << ' ' << error << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  return sw::run(argc, argv, [&](sw::Runtime& runtime) {
    check(runtime, argc > 1 ? std::stoi(argv[1]) : 64, argc > 2 ? argv[2] : "");
  });
}
