// What --dry-run predicts, beside the same run for real: from its start to its last step.

#include <cmath>

#include "bench/flow_run.hpp"
#include "heat/run.hpp"
#include "weno/solver/sizing.hpp"

namespace spillway::bench {
namespace {

/// With a `budget` in GiB, the run is out of core.
void compare(Bench& bench, std::string name, const apps::Work& work, std::uint64_t budget = 0) {
  Options options = bench.options;
  if (budget > 0) {
    name += " out of core";
    bench.require_host_memory(bench.sized(32 * GiB));
    if (bench.shrink <= 4) options.device_memory = bench.sized(budget * GiB) * bench.shrink;
    if (bench.shrink > 4) options.tile_planes = 8;
  }
  const double predicted = apps::predict(options, {}, work).forecast.seconds;
  Runtime runtime(MPI_COMM_SELF, options);
  const double measured = seconds_of([&] { work.record(runtime, work.steps); });
  bench.figures.add({"error of the prediction: " + name,
                     100 * std::abs(predicted / measured - 1),
                     "%",
                     "",
                     {},
                     bench.shrink <= 4 ? std::optional(Target{20, true}) : std::nullopt,
                     rounded(predicted) + " s predicted, " + rounded(measured) + " s measured"});
}

}  // namespace

void measure_forecast(Bench& bench) {
  if (bench.sized(30 * GiB) > bench.machine.device_budget)
    throw Skip("it needs 30 GiB of device memory");
  const auto inspector = apps::make_inspector();
  const auto heat = [&](std::int64_t full, std::int64_t steps, std::uint64_t budget) {
    heat::Settings settings;
    settings.shape.assign(3, side_of(bench, full));
    settings.steps = steps;
    compare(bench, "heat " + cube(settings.shape[0]), heat::work_of(*inspector, settings), budget);
  };
  heat(1024, 400, 0);
  heat(1536, 320, 4);

  const auto flow = [&](const std::string& name, FlowSetup setup, std::uint64_t budget) {
    setup.side = side_of(bench, setup.side);
    compare(bench, name + ' ' + cube(setup.side), weno::work_of(case_of(setup), setup.steps),
            budget);
  };
  flow("WENO5 Euler", {512, false, 16}, 0);
  flow("WENO5 Navier-Stokes", {256, true, 100}, 0);
  flow("WENO7 FP32 Euler", {384, false, 32, {"scheme.order=7", "scheme.precision=float32"}}, 0);
  flow("WENO5 Navier-Stokes", {640, true, 16, {"time.refresh=4"}}, 4);
  flow("WENO5 Euler, dt every step,", {640, false, 12}, 4);
}

}  // namespace spillway::bench
