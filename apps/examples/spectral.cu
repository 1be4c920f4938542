// Poisson's equation in a periodic box, by Fourier transforms: spectral LOAD.npy
// Cells are one unit wide. It writes the solution whose mean is zero to solution.npy.

#include <numbers>

#include "plane_fft.hpp"

namespace sw = spillway;

namespace {

using spectral::Complex;
using Spectrum = sw::Array<Complex, 3>;
const sw::Layout slabs{.ranks = {0, 1, 1}};

void transform(Spectrum& z, bool both_axes, int sign) {
  const auto rows = static_cast<int>(z.shape()[1]);
  const auto columns = static_cast<int>(z.shape()[2]);
  sw::for_each_tile("fft", sw::update(z), sw::whole_lines<1, 2>,
                    sw::workspace(0, 0, sizeof(Complex) * rows * columns),
                    spectral::PlaneFft{rows, columns, both_axes, sign});
}

/// Divides each mode by its squared wave number, and by the transforms' own factor.
void divide(Spectrum& z) {
  const sw::Shape<3> n = z.shape();
  const auto cells = static_cast<double>(z.size());
  sw::for_each("divide", sw::update(z), sw::position,
               SPILLWAY_KERNEL((Complex& mode, sw::Index<3> i) {
                 double squared = 0;
                 for (int axis = 0; axis < 3; ++axis) {
                   const double k = 2 * std::numbers::pi *
                                    static_cast<double>(std::min(i[axis], n[axis] - i[axis])) /
                                    static_cast<double>(n[axis]);
                   squared += k * k;
                 }
                 for (double& part : mode) part = squared > 0 ? part / (squared * cells) : 0;
               }));
}

void solve(sw::Runtime& runtime, const char* path) {
  Spectrum z = sw::map("complex", sw::read(sw::load<double, 3>(runtime, path, {.layout = slabs})),
                       SPILLWAY_KERNEL((double f) { return Complex{f, 0}; }));
  transform(z, true, -1);
  z = sw::transpose(z, {1, 2, 0}, slabs);
  transform(z, false, -1);
  divide(z);
  transform(z, false, 1);
  z = sw::transpose(z, {2, 0, 1}, slabs);
  transform(z, true, 1);
  auto u = sw::map("real", sw::read(z), SPILLWAY_KERNEL((Complex value) { return value[0]; }));
  z = {};
  sw::save(std::move(u), "solution.npy");
}

}  // namespace

int main(int argc, char** argv) {
  return sw::run(argc, argv, [&](sw::Runtime& runtime) {
    if (argc != 2) throw sw::UsageError("usage: spectral LOAD.npy");
    solve(runtime, argv[1]);
  });
}
