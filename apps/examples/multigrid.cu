// Poisson's equation in a periodic box, by multigrid: multigrid LOAD.npy CYCLES
// The load must add up to zero. It prints the largest residual after each cycle, and writes
// solution.npy.

#include "multigrid.hpp"

#include <iostream>

namespace sw = spillway;

namespace {

void solve(sw::Runtime& runtime, const char* path, int cycles) {
  const auto load = sw::load<double, 3>(runtime, path);
  multigrid::Field u(load, load.shape());
  std::vector<sw::Future<double>> residuals;
  for (int cycle = 0; cycle < cycles; ++cycle) {
    multigrid::v_cycle(u, load);
    residuals.push_back(sw::max(
        "residual", sw::read(u, sw::star<1>, sw::periodic), sw::read(load),
        SPILLWAY_KERNEL((auto v, double f) { return std::fabs(multigrid::residual(v, f)); })));
  }
  sw::save(std::move(u), "solution.npy");
  for (const auto& residual : residuals) {
    if (const double largest = residual.get(); runtime.rank() == 0) std::cout << largest << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) {
  return sw::run(argc, argv, [&](sw::Runtime& runtime) {
    if (argc != 3) throw sw::UsageError("usage: multigrid LOAD.npy CYCLES");
    solve(runtime, argv[1], std::stoi(argv[2]));
  });
}
