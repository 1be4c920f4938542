// The flow solver on several ranks. Every rank runs these parts, and rank 0's figures count.

#include "bench/ranks.hpp"

#include <algorithm>
#include <array>

namespace spillway::bench {
namespace {

constexpr const char* rate_unit = "M cell-stages/s";

/// What the machine allows: the first `count` ranks each run a flow of their own, all at once.
/// Ranks that share a core or the memory's bandwidth lose that much without any exchange.
std::string side_by_side(int count, const Options& options, const FlowSetup& setup) {
  const double total = on_ranks(0, count, [&](MPI_Comm ranks) {
    double rate = 1e3 * run_flow(options, setup).rate;
    MPI_Allreduce(MPI_IN_PLACE, &rate, 1, MPI_DOUBLE, MPI_SUM, ranks);
    return rate;
  });
  return "unconnected runs side by side make " + rounded(total);
}

std::optional<Target> cpu_target(const Bench& bench, double value) {
  return !bench.on_gpu() && bench.shrink <= 4 ? std::optional(Target{value}) : std::nullopt;
}

std::int64_t steps_of(const Bench& bench, std::int64_t on_the_cpu) {
  return bench.shrink == 1 ? 4 * on_the_cpu : on_the_cpu;
}

}  // namespace

void measure_scaling(Bench& bench) {
  for (const bool weak : {true, false}) {
    FlowSetup setup{side_of(bench, weak ? 384 : 512), false, steps_of(bench, 6)};
    double alone = 0;
    for (int ranks = 1, axis = 2; ranks <= world(MPI_Comm_size);
         ranks *= 2, axis = (axis + 2) % 3) {
      const double rate = 1e3 * run_on(0, ranks, bench.options, setup).rate;
      if (ranks == 1) alone = rate;
      std::string note = "predicted " + rounded(1e3 * predicted_rate(bench.options, ranks, setup));
      if (weak && ranks > 1 && !bench.on_gpu())
        note += "; " + side_by_side(ranks, bench.options, {setup.side, false, setup.steps});
      bench.figures.add({"WENO5 Euler " + cube(setup.side) +
                             (weak ? " on each of " : " split over ") + std::to_string(ranks) +
                             (ranks == 1 ? " rank" : " ranks"),
                         rate, rate_unit, "at the rate of one rank", ranks * alone,
                         weak && ranks > 1 ? cpu_target(bench, 0.85) : std::nullopt, note});
      if (weak) setup.vortices[axis] *= 2;
    }
  }
}

void measure_balance(Bench& bench) {
  const int quarter = std::max(bench.machine.threads * world(MPI_Comm_size) / 4, 1);
  Options options = bench.options;
  options.device = DeviceKind::cpu;
  options.threads = world(MPI_Comm_rank) == 0 ? 3 * quarter : quarter;
  options.weights.reset();
  FlowSetup setup{bench.shrink > 4 ? 24 : 192, false, 5};
  const double separate =
      1e3 * (run_on(0, 1, options, setup).rate + run_on(1, 1, options, setup).rate);
  const std::string name = "WENO5 Euler " + cube(setup.side) + " on " +
                           std::to_string(3 * quarter) + " and " + std::to_string(quarter) +
                           " threads, ";
  const auto measure = [&](const std::string& boxes, std::optional<Target> target,
                           const std::string& note = "") {
    bench.figures.add({name + boxes, 1e3 * run_on(0, 2, options, setup).rate, rate_unit,
                       "the sum of their separate rates", separate, target, note});
  };
  options.weights = {1};
  // Both take about as long.
  const std::string ceiling =
      side_by_side(2, options, {setup.side, false, world(MPI_Comm_rank) == 0 ? 15 : 5});
  measure("even boxes", {});
  options.weights = {3, 1};
  measure("--weights 3,1", {});
  options.weights.reset();
  setup.untimed_steps = 5;
  setup.steps = 16;
  measure("boxes by measured speed", bench.shrink > 4 ? std::nullopt : std::optional(Target{0.9}),
          ceiling);
}

void measure_overlap(Bench& bench) {
  const int ranks = world(MPI_Comm_size);
  const FlowSetup setup{side_of(bench, 640), false, steps_of(bench, 8)};
  Options options = bench.options;
  options.transport = Transport::mpi;
  options.weights = {1};
  const auto median_run = [&] {
    std::array<FlowRun, 3> runs;
    for (FlowRun& run : runs) run = run_on(0, ranks, options, setup);
    std::ranges::sort(runs, {}, &FlowRun::step_seconds);
    return runs[1];
  };
  const FlowRun fast = median_run();
  const double link_seconds = fast.step_seconds / 2;
  options.slow_link =
      static_cast<std::uint64_t>(fast.step_bytes_between_ranks / ranks / link_seconds);
  const FlowRun slow = median_run();
  const double hidden = link_seconds - std::max(slow.step_seconds - fast.step_seconds, 0.0);
  bench.figures.add({"WENO5 Euler " + cube(setup.side) + " over a slow link, exchange hidden",
                     1e3 * hidden, "ms a step", "on the link", 1e3 * link_seconds,
                     cpu_target(bench, 0.8),
                     "a step takes " + rounded(1e3 * slow.step_seconds) +
                         " ms, and without the delay " + rounded(1e3 * fast.step_seconds)});
}

}  // namespace spillway::bench
