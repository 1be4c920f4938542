// Sound from a point source in two layers, to eighth order in space on staggered fields:
//   wave DEPTH ROWS COLUMNS STEPS [STEPS_BETWEEN_SNAPSHOTS]
// It writes the pressure at a line of receivers to traces.txt, and all of it to wave-STEP.npy.
// Lengths are in cells and times in steps.

#include <chrono>
#include <fstream>
#include <iostream>
#include <numbers>
#include <spillway/spillway.hpp>
#include <sstream>

namespace sw = spillway;

namespace {

using Field = sw::Array<float, 3>;
constexpr int sponge = 20;

/// The slope half-way between `f(0)` and `f(1)`.
SPILLWAY_ANY_CALLEE
template <class Line>
SPILLWAY_HOST_DEVICE float slope(const Line& f) {
  return 1225.0F / 1024 * (f(1) - f(0)) - 245.0F / 3072 * (f(2) - f(-1)) +
         49.0F / 5120 * (f(3) - f(-2)) - 5.0F / 7168 * (f(4) - f(-3));
}

/// What is left of a wave after one step, in the absorbing layer of Cerjan and others (1985).
SPILLWAY_HOST_DEVICE float left_at(const sw::Index<3>& cell, const sw::Shape<3>& shape) {
  int depth = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const auto i = static_cast<int>(cell[axis]);
    depth = std::max({depth, sponge - i, sponge + 1 + i - static_cast<int>(shape[axis])});
  }
  return 1 - 0.015F * 0.015F * static_cast<float>(depth * depth);
}

/// Velocity `k` of a cell lives on its upper face along axis `k`, half a step ahead of `p`.
void advance(Field& p, std::array<Field, 3>& v, const Field& speed) {
  const sw::Shape<3> shape = p.shape();
  sw::for_each("velocity", sw::update(v), sw::read(p, sw::star<4>, sw::clamp), sw::position,
               SPILLWAY_KERNEL((auto& u, auto q, sw::Index<3> cell) {
                 const float left = left_at(cell, shape);
                 u[0] = left * (u[0] - slope([&](int d) { return q(d, 0, 0); }));
                 u[1] = left * (u[1] - slope([&](int d) { return q(0, d, 0); }));
                 u[2] = left * (u[2] - slope([&](int d) { return q(0, 0, d); }));
               }));
  sw::for_each("pressure", sw::update(p), sw::read(speed),
               sw::read(v[0], sw::reach<4, 3>, sw::clamp),
               sw::read(v[1], sw::reach<0, 0, 4, 3>, sw::clamp),
               sw::read(v[2], sw::reach<0, 0, 0, 0, 4, 3>, sw::clamp), sw::position,
               SPILLWAY_KERNEL((float& q, float c, auto u0, auto u1, auto u2, sw::Index<3> cell) {
                 const float divergence = slope([&](int d) { return u0(d - 1, 0, 0); }) +
                                          slope([&](int d) { return u1(0, d - 1, 0); }) +
                                          slope([&](int d) { return u2(0, 0, d - 1); });
                 q = left_at(cell, shape) * (q - c * c * divergence);
               }));
}

/// A Ricker wavelet with a period of 40 steps.
float wavelet(double time) {
  const double phase = std::pow(std::numbers::pi * (time - 50) / 40, 2);
  return static_cast<float>((1 - 2 * phase) * std::exp(-phase));
}

void simulate(sw::Runtime& runtime, const sw::Shape<3>& shape, int steps, int between_snapshots) {
  const auto speed = sw::generate("model", runtime, shape, SPILLWAY_KERNEL((sw::Index<3> cell) {
                                    return 3 * cell[0] < 2 * shape[0] ? 0.3F : 0.4F;
                                  }));
  Field p(speed, shape);
  std::array v{Field(p, shape), Field(p, shape), Field(p, shape)};
  const sw::Index<3> at{shape[0] / 3, shape[1] / 2, shape[2] / 2};
  const sw::Box<3> source{at, {at[0] + 1, at[1] + 1, at[2] + 1}};
  std::vector<sw::Index<3>> receivers;
  for (std::int64_t k = at[2] + 8; k < shape[2] - sponge; k += 8)
    receivers.emplace_back(at[0], at[1], k);

  std::vector<sw::Future<std::vector<float>>> traces;
  const auto start = std::chrono::steady_clock::now();
  for (int step = 1; step <= steps; ++step) {
    advance(p, v, speed);
    const float kick = wavelet(step - 0.5);
    sw::for_each("source", source, sw::update(p), SPILLWAY_KERNEL((float& q) { q += kick; }));
    traces.push_back(sw::sample(p, receivers));
    if (step % between_snapshots == 0) sw::save_async(p, "wave-" + std::to_string(step) + ".npy");
  }
  runtime.wait();

  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  std::ostringstream text;
  for (const auto& trace : traces) {
    for (const float pressure : trace.get()) text << pressure << ' ';
    text << '\n';
  }
  const auto passes = runtime.statistics().passes;
  if (runtime.rank() != 0) return;
  if (!(std::ofstream("traces.txt") << text.str() << std::flush))
    throw sw::FileError("cannot write traces.txt");
  std::cout << 1e-9 * steps * p.size() / time.count() << " G cell-steps/s in " << passes
            << " passes\n";
}

}  // namespace

int main(int argc, char** argv) {
  return sw::run(argc, argv, [&](sw::Runtime& runtime) {
    const auto number = [&](int i) { return i < argc ? std::stoi(argv[i]) : 50; };
    if (argc < 5 || number(5) < 1) {
      throw sw::UsageError("usage: wave DEPTH ROWS COLUMNS STEPS [STEPS_BETWEEN_SNAPSHOTS]");
    }
    simulate(runtime, {number(1), number(2), number(3)}, number(4), number(5));
  });
}
