// The heat equation of spillway-heat, which is a plain lambda. Every run is checked against the
// exact decay of a sine.

#include <cmath>

#include "bench/bench.hpp"
#include "bench/plain_heat.hpp"
#include "heat/heat.hpp"
#include "spillway/error.hpp"

namespace spillway::bench {
namespace {

using Solver = heat::Heat<double, 3>;
constexpr double alpha = 0.1;

std::uint64_t bytes_of(const Shape<3>& shape) {
  return Box<3>{{}, shape}.volume() * sizeof(double);
}

Options unfused(Options options) {
  options.fuse = Fuse::off;
  return options;
}

Shape<3> cube(const Bench& bench, std::int64_t side) {
  return {side / bench.shrink, side / bench.shrink, side / bench.shrink};
}

void compare_with_in_core(Bench& bench, const std::string& name, const Options& options,
                          const Shape<3>& shape, std::optional<Target> target) {
  bench.require_host_memory(bytes_of(shape) + bytes_of(shape) / 16);
  if (!bench.heat_in_core) measure_heat_in_core(bench);
  const double bus = two_way_bus_rate(bench);
  const auto steps = static_cast<int>(512 / bench.shrink);
  HeatRun run = run_heat(options, shape, steps);
  if (run.bytes_up > 0) {
    const double cells = static_cast<double>(Box<3>{{}, shape}.volume()) * steps;
    run.note += "; the bus allows " + rounded(bus * cells / static_cast<double>(run.bytes_up));
  }
  bench.figures.add({"heat " + text_of(shape) + ' ' + name, run.rate, "Gcell/s", "best in core",
                     bench.heat_in_core, target, run.note});
}

}  // namespace

std::string text_of(const Shape<3>& shape) {
  if (shape[0] == shape[1] && shape[1] == shape[2]) return std::to_string(shape[0]) + "^3";
  return std::to_string(shape[0]) + " x " + std::to_string(shape[1]) + " x " +
         std::to_string(shape[2]);
}

HeatRun run_heat(const Options& options, const Shape<3>& shape, int steps, int repeats) {
  Runtime runtime(MPI_COMM_SELF, options);
  Array<double, 3> u = Solver::sine(runtime, shape);
  std::int64_t taken = repeats > 0 ? 0 : std::min(steps, 128);
  Solver::advance(u, taken, alpha, heat::Boundary::periodic);
  runtime.wait();
  const Statistics before = runtime.statistics();
  const auto advance = [&] {
    Solver::advance(u, steps, alpha, heat::Boundary::periodic);
    runtime.wait();
    taken += steps;
  };
  const double seconds = repeats > 0 ? median_seconds(advance, repeats) : seconds_of(advance);
  const Statistics after = runtime.statistics();

  const double error = Solver::error_of_sine(u, taken, alpha).get();
  if (std::isnan(error) || error > 1e-12) {
    throw Error("heat on " + text_of(shape) + " is wrong by " + rounded(error));
  }
  std::string note = "error " + rounded(error);
  if (after.bytes_to_device > before.bytes_to_device) {
    note += ", " + std::to_string(after.passes - before.passes) + " passes, " +
            format_bytes(after.peak_device_bytes) + " on the device, " +
            format_bytes(after.peak_host_bytes) + " on the host, " +
            format_bytes(after.bytes_to_scratch) + " to scratch";
  }
  return {static_cast<double>(u.size()) * steps / seconds / 1e9,
          note,
          after.bytes_to_device - before.bytes_to_device,
          after.peak_host_bytes,
          seconds,
          (after.exchange_seconds - before.exchange_seconds) / (repeats + 1)};
}

void measure_heat_in_core(Bench& bench) {
  const double ceiling = device_copy_rate(bench);
  // The second shape has the planes of the out-of-core run.
  Shape<3> slab = cube(bench, 2048);
  slab[0] /= 8;
  for (const Shape<3>& shape : {cube(bench, 1024), slab}) {
    if (2 * bytes_of(shape) > bench.machine.device_budget) {
      throw Skip("it needs 16 GiB of device memory");
    }
    const auto steps = static_cast<int>(32 / bench.shrink);
    const HeatRun plain = run_heat(unfused(bench.options), shape, steps, 5);
    bench.figures.add({"heat " + text_of(shape) + " in core, unfused", 16 * plain.rate, "GB/s",
                       "device copy", ceiling, bench.target(0.8),
                       rounded(plain.rate) + " Gcell/s, " + plain.note});
    const HeatRun run = run_heat(bench.options, shape, steps, 5);
    bench.heat_in_core = std::max(bench.heat_in_core.value_or(0), run.rate);
    bench.figures.add({"heat " + text_of(shape) + " in core", run.rate, "Gcell/s",
                       "one step's roof", ceiling / 16, std::nullopt, run.note});
  }
}

void measure_heat_out_of_core(Bench& bench) {
  Options options = bench.options;
  for (const std::uint64_t full : {16 * GiB, 8 * GiB}) {
    const std::uint64_t budget = std::max(bench.sized(full), full / 1024);
    options.device_memory = budget;
    compare_with_in_core(bench, "under " + format_bytes(budget), options, cube(bench, 2048),
                         full == 16 * GiB ? bench.target(0.75) : std::nullopt);
  }
}

void measure_heat_oversize(Bench& bench) {
  Options options = bench.options;
  options.device_memory.reset();
  options.host_memory.reset();
  compare_with_in_core(bench, "with no budget given", options, cube(bench, 2304), std::nullopt);
}

void measure_heat_on_cpu(Bench& bench) {
  Options options = bench.options;
  options.device = DeviceKind::cpu;
  options.device_memory.reset();
  const std::int64_t side = bench.shrink <= 4 ? 512 : 64;
  constexpr int steps = 8;
  const HeatRun run = run_heat(options, {side, side, side}, steps, 5);
  bench.figures.add({"heat " + std::to_string(side) + "^3 on the CPU device", run.rate, "Gcell/s",
                     "hand-written loop",
                     plain_heat_rate(side, steps, alpha, bench.machine.threads),
                     side == 512 ? std::optional(Target{0.8}) : std::nullopt, run.note});
}

void measure_launch(Bench& bench) {
  const Shape<3> shape{16, 16, 16};
  const HeatRun run = run_heat(bench.options, shape, static_cast<int>(4096 / bench.shrink), 5);
  const double microseconds = static_cast<double>(Box<3>{{}, shape}.volume()) / run.rate / 1e3;
  bench.figures.add({"one launch of heat on 16^3",
                     microseconds,
                     "us",
                     "",
                     {},
                     bench.target(15, true),
                     "recorded, planned and run"});
}

}  // namespace spillway::bench
