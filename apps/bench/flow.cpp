// spillway-weno's own time loop on a Taylor-Green vortex, with the limiter on and every step's
// history and time-step limit. Each run is checked against the vortex's early decay.

#include <cmath>

#include "bench/bench.hpp"
#include "spillway/error.hpp"
#include "weno/solver/simulation.hpp"

namespace spillway::bench {
namespace {

constexpr const char* taylor_green = R"yaml(
constants: {p0: 100 / gamma}
grid: {cells: [1, 1, 1], upper: [2*pi, 2*pi, 2*pi]}
initial:
  velocity: ["sin(x) * cos(y) * cos(z)", "-cos(x) * sin(y) * cos(z)", 0]
  pressure: "p0 + (cos(2*x) + cos(2*y)) * (cos(2*z) + 2) / 16"
  temperature: p0
boundary: periodic
)yaml";

constexpr double state_bytes = 40;

struct FlowSetup {
  std::int64_t side;
  bool viscous;
  std::int64_t steps;
  std::vector<std::string> overrides{};
};

struct FlowRun {
  double rate = 0;  ///< G cell-stages/s.
  double steps_a_pass = 0;
  double device_bytes = 0;  ///< The peak, for each cell.
  double host_bytes = 0;
};

/// Notes when each pass ends. The first steps warm up, and the last pass keeps no state, so neither
/// is timed.
class Stopwatch final : public weno::Observer {
 public:
  struct Lap {
    std::chrono::steady_clock::time_point at;
    Statistics statistics;
    weno::Moment moment;
    weno::Totals means;
  };

  explicit Stopwatch(Runtime& runtime) : runtime_(&runtime) {}

  void add_row(const weno::Moment& moment, double /*dt*/, const weno::Totals& means) override {
    const Statistics statistics = runtime_->statistics();
    if (!laps.empty() && laps.back().statistics.passes == statistics.passes) laps.pop_back();
    laps.push_back({std::chrono::steady_clock::now(), statistics, moment, means});
  }

  std::function<void()> begin_snapshot(const weno::Flow& /*flow*/, const weno::Moment& /*moment*/,
                                       const std::string& /*name*/) override {
    return [] {};
  }

  std::vector<Lap> laps;

 private:
  Runtime* runtime_;
};

std::string cube(std::int64_t side) { return std::to_string(side) + "^3"; }

void check_decay(const weno::Case& flow, const Stopwatch& watch) {
  const auto& [mass, energy, kinetic, enstrophy] = watch.laps.back().means;
  const double time = watch.laps.back().moment.time;
  const double rounding = flow.physics.scheme.single_precision ? 1e-6 : 1e-14;
  // The scheme's own dissipation falls at least as the cube of a cell's width.
  const double slack = time * (5e-5 + 2 * std::pow(flow.physics.grid.width[0], 3)) + rounding;
  if (std::abs(mass - watch.laps[0].means[0]) <= rounding &&
      std::abs(energy / watch.laps[0].means[1] - 1) <= rounding &&
      std::abs(kinetic - (0.125 - 0.75 * flow.physics.gas.viscosity * time)) <= slack) {
    return;
  }
  throw Error("WENO on " + cube(flow.physics.grid.cells[0]) +
              " has not kept its mass and energy, or its " + "kinetic energy is off by " +
              rounded(kinetic - 0.125) + " at time " + rounded(time));
}

FlowRun run_flow(const Options& options, FlowSetup setup) {
  const std::string side = std::to_string(setup.side);
  setup.overrides.push_back("grid.cells=[" + side + ',' + side + ',' + side + ']');
  setup.overrides.push_back("time.steps=" + std::to_string(setup.steps));
  if (setup.viscous) setup.overrides.emplace_back("gas.viscosity=1/1600");
  const weno::Case flow = weno::parse_case(taylor_green, "taylor-green", setup.overrides);
  Runtime runtime(MPI_COMM_SELF, options);
  Stopwatch watch(runtime);
  weno::simulate(runtime, flow, {}, watch);
  check_decay(flow, watch);

  const std::size_t laps = watch.laps.size();
  if (laps < 3) throw Skip("all its steps fit one pass");
  const Stopwatch::Lap& first = watch.laps[laps > 3 ? 1 : 0];
  const Stopwatch::Lap& last = watch.laps[laps - 2];
  const auto cells = static_cast<double>(flow.physics.grid.size());
  const auto steps = static_cast<double>(last.moment.step - first.moment.step);
  const Statistics& peaks = watch.laps.back().statistics;
  return {3 * cells * steps / std::chrono::duration<double>(last.at - first.at).count() / 1e9,
          steps / static_cast<double>(last.statistics.passes - first.statistics.passes),
          static_cast<double>(peaks.peak_device_bytes) / cells,
          static_cast<double>(peaks.peak_host_bytes) / cells};
}

std::int64_t side_of(const Bench& bench, std::int64_t full) {
  return bench.shrink > 4 ? 10 + full / 256 : full / bench.shrink;
}

constexpr const char* unit = "G cell-stages/s";

std::string equations(bool viscous) { return viscous ? "Navier-Stokes" : "Euler"; }

}  // namespace

void measure_flow_in_core(Bench& bench) {
  if (bench.sized(20 * GiB) > bench.machine.device_budget)
    throw Skip("it needs 20 GiB of device memory");
  const double peak = arithmetic_rate(bench);
  for (const std::int64_t full : {256, 512}) {
    for (const bool viscous : {false, true}) {
      const std::int64_t side = side_of(bench, full);
      const FlowRun run =
          run_flow(bench.options, {side, viscous, (full == 256 ? 128 : 16) / bench.shrink + 3});
      if (viscous) bench.flow_in_core = std::max(bench.flow_in_core.value_or(0), run.rate);
      const std::string name = "WENO5 " + equations(viscous) + ' ' + cube(side);
      bench.figures.add(
          {name,
           run.rate,
           unit,
           "",
           {},
           bench.target(viscous ? 2.2 : 3),
           peak > 0 ? "the time of " + rounded(peak / run.rate) + " FP64 instructions at peak"
                    : ""});
      if (full == 256 && viscous) {
        bench.figures.add({name + ", device memory",
                           run.device_bytes,
                           "B a cell",
                           "",
                           {},
                           bench.target(200, true)});
      }
    }
  }
}

void measure_flow_orders(Bench& bench) {
  const std::int64_t side = side_of(bench, 256);
  const auto measure = [&](const std::string& name, const std::vector<std::string>& overrides) {
    for (const bool viscous : {false, true}) {
      bench.figures.add(
          {name + ' ' + equations(viscous) + ' ' + cube(side),
           run_flow(bench.options, {side, viscous, 32 / bench.shrink + 2, overrides}).rate, unit});
    }
  };
  for (const std::string bits : {"64", "32"}) {
    for (const std::string order : {"3", "5", "7", "9"}) {
      measure(("WENO" + order).append(" FP").append(bits),
              {"scheme.order=" + order, "scheme.precision=float" + bits});
    }
  }
  measure("WENO5-JS FP64", {"scheme.weights=js"});
}

void measure_flow_out_of_core(Bench& bench) {
  const std::int64_t side = side_of(bench, 1024);
  bench.require_host_memory(48 * side * side * side);
  if (!bench.flow_in_core) measure_flow_in_core(bench);
  const double in_core = bench.flow_in_core.value_or(0);
  Options options = bench.options;
  std::string name = "WENO5 Navier-Stokes " + cube(side);
  if (bench.shrink == 1) {
    options.device_memory = 10 * GiB;
    name += " under 10 GiB";
  } else {  // A small grid is not much larger than one window, so it is told to stream.
    options.tile_planes = 8;
    options.pass_launches = 20;
    name += " streamed";
  }
  double host_bytes = 0;
  const auto measure = [&](const std::string& how, const FlowSetup& setup,
                           const std::string& against, double baseline, double target) {
    const FlowRun run = run_flow(options, setup);
    host_bytes = std::max(host_bytes, run.host_bytes);
    bench.figures.add({name + ", " + how, run.rate, unit, against, baseline, bench.target(target),
                       rounded(run.steps_a_pass) + " steps a pass"});
  };
  measure("dt every 4 steps", {side, true, 13, {"time.refresh=4"}}, "best in core", in_core, 0.9);
  const double dt = 0.1 / static_cast<double>(side);
  measure("dt fixed", {side, true, 16, {"time.dt=" + std::to_string(dt)}}, "best in core", in_core,
          0.9);
  const double bus_bound = 3 * two_way_bus_rate(bench) / state_bytes;
  measure("dt every step", {side, true, 5}, bus_bound < in_core ? "the PCIe bound" : "best in core",
          std::min(bus_bound, in_core), 0.85);
  bench.figures.add(
      {name + ", host memory", host_bytes, "B a cell", "", {}, bench.target(48, true)});
}

void measure_flow_on_cpu(Bench& bench) {
  Options options = bench.options;
  options.device = DeviceKind::cpu;
  options.device_memory.reset();
  const std::int64_t side = side_of(bench, 256);
  for (const bool viscous : {false, true}) {
    bench.figures.add({"WENO5 " + equations(viscous) + ' ' + cube(side) + " on the CPU device",
                       1e3 * run_flow(options, {side, viscous, 4}).rate,
                       "M cell-stages/s",
                       "",
                       {},
                       {},
                       std::to_string(bench.machine.threads) + " threads"});
  }
}

}  // namespace spillway::bench
