// Jobs that are a little or a lot larger than the device budget, and arrays with very wide planes.

#include <cmath>

#include "bench/flow_run.hpp"

namespace spillway::bench {
namespace {

// What a cell takes in core.
constexpr double heat_bytes = 16;
constexpr double solver_bytes = 32;

/// The windows of a quick run must still fit.
std::uint64_t budget_of(const Bench& bench, std::uint64_t full) {
  if (bench.sized(full) > bench.machine.device_budget) {
    throw Skip("it needs " + format_bytes(full) + " of device memory");
  }
  return std::max(bench.sized(full), (bench.on_gpu() ? 32 : 2) * MiB);
}

Options under(const Bench& bench, std::uint64_t budget) {
  Options options = bench.options;
  options.device_memory = budget;
  return options;
}

/// Of the cube that takes `size` times the budget in core.
std::int64_t side_for(std::uint64_t budget, double size, double cell_bytes) {
  return std::llround(std::cbrt(size * static_cast<double>(budget) / cell_bytes));
}

void measure_solvers(Bench& bench, std::uint64_t budget) {
  const double bus = two_way_bus_rate(bench);
  const auto room = static_cast<double>(budget);
  std::int64_t side = 0;
  SolverRun run;
  for (const int percent : {5, 17, 100}) {
    side = side_for(budget, 1 + percent / 100.0, solver_bytes);
    run = run_conjugate_gradients(under(bench, budget), side, 4);
    const double cells = std::pow(side, 3);
    const std::string name = "conjugate gradients " + std::to_string(percent) + "% over " +
                             format_bytes(budget) + ", " + cube(side);
    bench.figures.add({name + ", uploads", run.bytes_up / GiB, "GiB", "1.6 excess + 8% budget",
                       (1.6 * (solver_bytes * cells - room) + 0.08 * room) / GiB,
                       bench.target(1, true), "in one iteration"});
    bench.figures.add({name, run.rate, "Gcell/s", "what the bus allows",
                       bus * cells / std::max(run.bytes_up, 1.0), bench.target(0.85)});
  }
  const SolverRun other = run_chebyshev(under(bench, budget), side, 256 / bench.shrink);
  bench.figures.add({"Chebyshev on " + cube(side) + " under " + format_bytes(budget), other.rate,
                     "Gcell/s", "conjugate gradients", run.rate, std::nullopt,
                     "it uploads " + rounded(other.bytes_up / GiB) + " GiB in one iteration"});
}

void measure_flow_past_budget(Bench& bench) {
  const std::int64_t side = side_of(bench, 512);
  const FlowSetup setup{side, true, 12};
  const FlowRun in_core = run_flow(bench.options, setup);
  const auto budget = bytes_in_core(bench.options, setup) * 10 / 11;
  if (bench.on_gpu() && bench.shrink > 1) return;  // One ring is larger than so small a flow.
  const FlowRun run = run_flow(under(bench, budget), setup);
  bench.figures.add({"WENO5 Navier-Stokes " + cube(side) + ", 10% over budget, dt every step",
                     run.rate, "G cell-stages/s", "in core", in_core.rate, bench.target(0.95),
                     "under " + format_bytes(budget)});
}

}  // namespace

void measure_past_budget(Bench& bench) {
  const std::uint64_t budget = budget_of(bench, 8 * GiB);
  bench.require_host_memory(2 * budget);
  measure_solvers(bench, budget);
  measure_flow_past_budget(bench);

  const std::int64_t side = side_for(budget, 2, sizeof(double));
  const HeatRun run = run_heat(under(bench, budget), {side, side, side}, 1, 3);
  bench.figures.add({"host memory for " + cube(side) + " under " + format_bytes(budget),
                     static_cast<double>(run.host_bytes) / GiB, "GiB", "the array",
                     sizeof(double) * std::pow(side, 3) / GiB, bench.target(0.65, true),
                     "one step of heat in each pass"});
}

void measure_wide_arrays(Bench& bench) {
  const std::uint64_t budget = budget_of(bench, 2 * GiB);
  bench.require_host_memory(bench.sized(12 * GiB));
  const auto steps = static_cast<int>(512 / bench.shrink);
  std::optional<double> as_cube;
  for (Shape<3> shape : {Shape<3>{1024, 1024, 1024}, {64, 4096, 4096}, {16, 8192, 8192}}) {
    for (int axis = 0; axis < 3; ++axis) shape[axis] /= bench.shrink;
    const HeatRun run = run_heat(under(bench, budget), shape, steps, 1);
    bench.figures.add({"heat " + text_of(shape) + " under " + format_bytes(budget), run.rate,
                       "Gcell/s", as_cube ? "the cube" : "", as_cube,
                       as_cube ? bench.target(0.7) : std::nullopt, run.note});
    as_cube = as_cube.value_or(run.rate);
  }
}

void measure_budget_curve(Bench& bench) {
  const std::uint64_t budget = budget_of(bench, 8 * GiB);
  bench.require_host_memory(8 * budget);
  const Options options = under(bench, budget);
  for (const double size : {0.5, 0.95, 1.05, 1.25, 1.5, 2.0, 3.0, 4.0, 8.0}) {
    const std::string at = " at " + rounded(size) + " of the budget";
    std::int64_t side = side_for(budget, size, heat_bytes);
    const HeatRun heat = run_heat(options, {side, side, side}, 512 / bench.shrink, 1);
    bench.figures.add(
        {"heat" + at, heat.rate, "Gcell/s", "", {}, {}, cube(side) + ", " + heat.note});
    side = side_for(budget, size, solver_bytes);
    const SolverRun solver = run_conjugate_gradients(options, side, size < 3 ? 4 : 1);
    bench.figures.add({"conjugate gradients" + at, solver.rate, "Gcell/s", "", {}, {}, cube(side)});
  }
}

}  // namespace spillway::bench
