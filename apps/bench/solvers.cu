// The solvers of the Poisson example, and a wide stencil at a constant edge on the CPU.

#include "bench/bench.hpp"
#include "bench/noise.hpp"
#include "examples/chebyshev.hpp"
#include "examples/conjugate_gradients.hpp"

namespace spillway::bench {
namespace {

/// Gcell/s.
template <class Edges>
double wide_star_rate(const Options& options, std::int64_t side, const Edges& edges) {
  const int steps = side < 256 ? 2 : 16;
  const Weights<5> weights{0.4F, 0.04F, 0.03F, 0.02F, 0.01F};
  Runtime runtime(MPI_COMM_SELF, options);
  auto u = generate("noise", runtime, Shape<3>{side, side, side}, Noise<float>{1});
  const auto kernel = SPILLWAY_KERNEL((auto t) { return star_sum(weights, t); });
  return rate(u.size() * steps, median_seconds([&] {
                for (int i = 0; i < steps; ++i) u = map("star", read(u, star<4>, edges), kernel);
                runtime.wait();
              }));
}

poisson::Field noise_on(Runtime& runtime, std::int64_t side) {
  return generate("noise", runtime, Shape<3>{side, side, side}, Noise<double>{1});
}

SolverRun time_iterations(Runtime& runtime, auto& solver, std::int64_t side, int iterations,
                          int runs) {
  std::uint64_t uploaded = 0;
  const double seconds = median_seconds(
      [&] {
        const std::uint64_t before = runtime.statistics().bytes_to_device;
        for (int i = 0; i < iterations; ++i) solver.iterate();
        runtime.wait();
        uploaded = runtime.statistics().bytes_to_device - before;
      },
      runs);
  return {rate(side * side * side * iterations, seconds),
          static_cast<double>(uploaded) / iterations};
}

}  // namespace

SolverRun run_conjugate_gradients(const Options& options, std::int64_t side, int iterations) {
  Runtime runtime(MPI_COMM_SELF, options);
  poisson::ConjugateGradients solver(noise_on(runtime, side));
  for (int i = 0; i < 3; ++i) solver.iterate();  // The pages settle in these.
  const SolverRun run = time_iterations(runtime, solver, side, iterations, 3);
  if (!std::isfinite(solver.squares())) throw Error("conjugate gradients have broken down");
  return run;
}

SolverRun run_chebyshev(const Options& options, std::int64_t side, int iterations) {
  Runtime runtime(MPI_COMM_SELF, options);
  poisson::Chebyshev solver(noise_on(runtime, side));
  const SolverRun run = time_iterations(runtime, solver, side, iterations, 1);
  if (!std::isfinite(sum(std::move(solver).solution()).get())) throw Error("Chebyshev diverges");
  return run;
}

void measure_conjugate_gradients(Bench& bench) {
  if (bench.sized(8 * GiB) > bench.machine.device_budget) {
    throw Skip("it needs 8 GiB of device memory");
  }
  constexpr double bytes_a_cell = 80;
  const double copy = device_copy_rate(bench);
  const std::int64_t side = 640 / bench.shrink;
  const double speed = run_conjugate_gradients(bench.options, side, 10).rate;
  bench.figures.add({"conjugate gradients on " + std::to_string(side) + "^3",
                     speed,
                     "Gcell/s",
                     "",
                     {},
                     bench.target(33),
                     rounded(100 * speed * bytes_a_cell / copy) + "% of device copy"});
}

void measure_constant_edges_on_cpu(Bench& bench) {
  Options options = bench.options;
  options.device = DeviceKind::cpu;
  options.device_memory.reset();
  const std::int64_t side = bench.shrink <= 4 ? 256 : 32;
  bench.figures.add(
      {"25-point star with constant edges on " + std::to_string(side) + "^3, CPU device",
       wide_star_rate(options, side, constant(0)), "Gcell/s", "clamp",
       wide_star_rate(options, side, clamp),
       side == 256 ? std::optional(Target{0.9}) : std::nullopt});
}

}  // namespace spillway::bench
