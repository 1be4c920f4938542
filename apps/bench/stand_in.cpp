// One rank of many, as far as one device can show it. The rank is its own neighbour on six faces.
// Its ghosts are packed and sent as any rank's are, and held back as if on a network.

#include <cmath>

#include "bench/ranks.hpp"
#include "heat/heat.hpp"

namespace spillway::bench {
namespace {

constexpr std::uint64_t link_rate = 25'000'000'000;
constexpr double model_error = 0.1;

Options standing_in(Options options, StandIn what = StandIn::ghosts) {
  options.stand_in = what;
  options.network = options.slow_link = link_rate;
  return options;
}

/// The windows of a quick run must still fit.
Options scaled_budget(const Bench& bench, std::uint64_t full) {
  Options options = bench.options;
  options.device_memory = std::max(bench.sized(full), full / 256);
  return options;
}

std::string under_budget(const Options& options) {
  return options.device_memory ? " under " + format_bytes(options.device_memory->bytes_of(0)) : "";
}

void add_figures(Bench& bench, const std::string& job, const std::string& unit, double alone,
                 double measured, double predicted, std::optional<Target> target) {
  bench.figures.add({"stand-in, " + job, measured, unit, "with no neighbours", alone, target});
  // The CPU's kernels follow no model.
  if (!bench.on_gpu()) return;
  bench.figures.add({"stand-in, " + job + ", the model's error",
                     100 * std::abs(measured / predicted - 1),
                     "%",
                     "",
                     {},
                     bench.target(100 * model_error, true),
                     "it predicts " + rounded(predicted)});
}

void measure_flow(Bench& bench, const Options& options, const FlowSetup& setup, double target) {
  const double alone = run_flow(options, setup).rate;
  const double measured = run_flow(standing_in(options), setup).rate;
  add_figures(bench, "WENO5 Navier-Stokes " + cube(setup.side) + under_budget(options),
              "G cell-stages/s", alone, measured,
              bench.on_gpu() ? predicted_rate(standing_in(options), 1, setup) : 0,
              bench.target(target));
}

double predicted_heat_rate(const Options& options, const Shape<3>& shape, int steps) {
  Runtime runtime(DryRun{}, options);
  Array<double, 3> u = heat::Heat<double, 3>::sine(runtime, shape);
  const auto seconds_after_steps = [&] {
    heat::Heat<double, 3>::advance(u, steps, 0.1, heat::Boundary::periodic);
    return runtime.forecast().seconds;
  };
  const double warm = seconds_after_steps();
  return static_cast<double>(u.size()) * steps / (seconds_after_steps() - warm) / 1e9;
}

}  // namespace

void measure_stand_in(Bench& bench) {
  if (bench.sized(24 * GiB) > bench.machine.device_budget) {
    throw Skip("it needs 24 GiB of device memory");
  }
  measure_flow(bench, bench.options, {side_of(bench, 512), true, 10}, 0.92);
  measure_flow(bench, bench.options, {side_of(bench, 256), true, 40 / bench.shrink + 2}, 0.8);
  const std::int64_t side = 1024 / bench.shrink;
  const Shape<3> shape{side, side, side};
  const auto steps = static_cast<int>(96 / bench.shrink);
  const double alone = run_heat(bench.options, shape, steps, 3).rate;
  const double measured = run_heat(standing_in(bench.options), shape, steps, 3).rate;
  add_figures(bench, "heat " + cube(side), "Gcell/s", alone, measured,
              predicted_heat_rate(standing_in(bench.options), shape, steps), bench.target(0.75));
}

void measure_stand_in_out_of_core(Bench& bench) {
  bench.require_host_memory(bench.sized(96 * GiB));
  measure_flow(bench, scaled_budget(bench, 10 * GiB), {side_of(bench, 1024), true, 5}, 0.85);

  const Options options = scaled_budget(bench, 16 * GiB);
  const std::int64_t side = 2048 / bench.shrink;
  const Shape<3> shape{side, side, side};
  const auto steps = static_cast<int>(256 / bench.shrink);
  const HeatRun alone = run_heat(options, shape, steps);
  const HeatRun rim = run_heat(standing_in(options, StandIn::rim), shape, steps);
  // A shorter warm-up has shorter passes, and would leave some of the parcels' pages to be pinned.
  const HeatRun all = run_heat(standing_in(options), shape, steps, 1);
  const std::string job = "heat " + cube(side) + under_budget(options);
  add_figures(bench, job, "Gcell/s", alone.rate, all.rate,
              predicted_heat_rate(standing_in(options), shape, steps), std::nullopt);
  bench.figures.add({"stand-in, " + job + ", with its rim and no exchange", rim.rate, "Gcell/s",
                     "with no neighbours", alone.rate, std::nullopt, rim.note});
  const double hidden = 1 - (all.seconds - rim.seconds) / all.exchange_seconds;
  bench.figures.add({"stand-in, " + job + ", time", all.seconds, "s",
                     "with the rim and a fifth of the exchange",
                     rim.seconds + all.exchange_seconds / 5, bench.target(1, true),
                     rounded(100 * hidden) + "% of " + rounded(all.exchange_seconds) +
                         " s of exchange hidden; " + all.note});
}

}  // namespace spillway::bench
