#include "weno/solver/spectrum.hpp"

#include <complex>
#include <numbers>
#include <span>

namespace spillway::weno {
namespace {

using Complex = std::complex<double>;

/// The discrete Fourier transform of every `step`th of `values`, by splitting off its least factor.
/// `turns` holds the roots of one for all of `values`.
// NOLINTNEXTLINE(misc-no-recursion): there is one level for each factor.
void transform(const Complex* values, std::size_t step, std::span<const Complex> turns,
               Complex* result, Complex* room) {
  const std::size_t count = turns.size() / step;
  std::size_t factor = 2;
  while (factor < count && count % factor != 0) ++factor;
  const std::size_t each = count / factor;
  for (std::size_t part = 0; part < factor && each > 1; ++part)
    transform(values + part * step, step * factor, turns, room + part * each, result + part * each);
  for (std::size_t k = 0; k < count; ++k) {
    result[k] = 0;
    for (std::size_t part = 0; part < std::min(factor, count); ++part)
      result[k] += turns[part * k % count * step] *
                   (each > 1 ? room[part * each + k % each] : values[part * step]);
  }
}

}  // namespace

std::vector<double> powers_of(const Spectrum& spectrum, const Physics& physics,
                              const std::vector<State<double>>& states) {
  constexpr std::size_t quantities = spectrum_names.size();
  const Cell& size = spectrum.cells.size;
  const Cell stride = {1, size[0], size[0] * size[1]};
  const std::size_t n = size[spectrum.axis];
  std::vector<Complex> turns(n);
  for (std::size_t k = 0; k < n; ++k)
    turns[k] =
        std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(n));

  std::vector<double> powers((n / 2 + 1) * quantities);
  std::vector<Complex> values(quantities * n);
  std::vector<Complex> modes(2 * n);
  Cell lines = size;
  lines[spectrum.axis] = 1;
  double all = 0;
  for (std::int64_t line = 0; line < Extent{{}, lines}.cells(); ++line) {
    const Cell cell = nth_cell(line, lines);
    double weight = 1;
    for (int axis = 0; axis < 3; ++axis)
      weight /= physics.grid.squeeze(axis, spectrum.cells.first[axis] + cell[axis]);
    all += weight * static_cast<double>(n) * static_cast<double>(n);
    for (std::size_t i = 0; i < n; ++i) {
      const State<double>& q =
          states[cell[0] + cell[1] * stride[1] + cell[2] * stride[2] + i * stride[spectrum.axis]];
      const Primitives gas = physics.gas.primitives(q);
      const auto [u, v, w] = gas.velocity;
      const std::array here{gas.density, u, v, w, gas.pressure, physics.gas.temperature(gas)};
      for (std::size_t j = 0; j < quantities; ++j) values[j * n + i] = is_empty(q) ? 0 : here[j];
    }
    for (std::size_t j = 0; j < quantities; ++j) {
      transform(&values[j * n], 1, turns, modes.data(), &modes[n]);
      for (std::size_t k = 0; k < n; ++k)
        powers[std::min(k, n - k) * quantities + j] += weight * std::norm(modes[k]);
    }
  }
  for (double& power : powers) power /= all;
  return powers;
}

}  // namespace spillway::weno
