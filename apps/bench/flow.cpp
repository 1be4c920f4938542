// The flow solver on one rank.

#include "bench/flow_run.hpp"

namespace spillway::bench {
namespace {

constexpr double state_bytes = 40;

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
           bench.target(full == 512 ? (viscous ? 3.5 : 4.5) : (viscous ? 2.2 : 3)),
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

void measure_turbulence(Bench& bench) {
  if (bench.sized(24 * GiB) > bench.machine.device_budget)
    throw Skip("it needs 24 GiB of device memory");
  const std::int64_t side = side_of(bench, 512);
  const auto measure = [&](const std::string& name, const FlowSetup& setup, double target) {
    bench.figures.add({name + ' ' + cube(side),
                       run_flow(bench.options, setup).rate,
                       unit,
                       "",
                       {},
                       bench.target(target)});
  };
  const std::int64_t steps = 16 / bench.shrink + 3;
  measure("WENO5 FP32 Euler", {side, false, steps, {"scheme.precision=float32"}}, 7.5);
  FlowSetup eddies{.side = side,
                   .viscous = true,
                   .steps = steps,
                   .overrides = {"scheme.flux=hybrid"},
                   .scene = Scene::eddies};
  measure("hybrid Navier-Stokes", eddies, 5.5);
  eddies.overrides.emplace_back("grid.stretch.y=s + 0.08 * sin(2*pi*s)");
  measure("hybrid Navier-Stokes, stretched,", eddies, 5.5);

  // Twenty steps are timed, which hold two samples.
  FlowSetup channel{.side = side, .viscous = true, .steps = 28, .scene = Scene::channel};
  const std::string name = "channel " + cube(side);
  const double plain = run_flow(bench.options, channel).rate;
  bench.figures.add({name, plain, unit, "", {}, bench.target(5.5)});
  channel.overrides = {"output.statistics={every: 10, over: [x, z]}"};
  const double in_core = run_flow(bench.options, channel).rate;
  bench.figures.add({name + ", statistics every 10 steps", in_core, unit, "without them", plain,
                     bench.target(1 / 1.03)});
  if (bench.shrink > 1) return;  // A small grid is not much larger than one window.
  // A quarter of the state, and about a quarter of what the run takes in core.
  for (const std::uint64_t budget : {5 * GiB / 4, 4 * GiB}) {
    Options options = bench.options;
    options.device_memory = budget;
    const FlowRun run = run_flow(options, channel);
    bench.figures.add({name + ", the same under " + format_bytes(budget), run.rate, unit, "in core",
                       in_core, bench.target(0.85), rounded(run.steps_a_pass) + " steps a pass"});
  }
}

void measure_bodies(Bench& bench) {
  if (bench.sized(24 * GiB) > bench.machine.device_budget)
    throw Skip("it needs 24 GiB of device memory");
  const std::int64_t side = side_of(bench, 512);
  const auto measure = [&](const std::string& flux, std::optional<std::uint64_t> budget) {
    Options options = bench.options;
    if (budget) options.device_memory = budget;
    FlowSetup setup{side, true, budget ? 16 : 8, {"scheme.flux=" + flux}};
    if (budget) setup.overrides.emplace_back("time.refresh=4");
    const double plain = run_flow(options, setup).rate;
    setup.overrides.emplace_back(
        R"yaml(bodies=[{shape: "hypot(hypot(x - pi, y - pi), z - pi) - pi / 4", type: no-slip}])yaml");
    const FlowRun run = run_flow(options, setup);
    bench.figures.add({flux + " Navier-Stokes " + cube(side) + " with a sphere" +
                           (budget ? ", under " + format_bytes(*budget) : ""),
                       run.rate, unit, "without it", plain, bench.target(0.85),
                       budget ? rounded(run.steps_a_pass) + " steps a pass" : ""});
  };
  for (const char* flux : {"weno", "hybrid"}) {
    measure(flux, {});
    if (bench.shrink > 1) continue;  // A small grid is not much larger than one window.
    for (const std::uint64_t budget : {4 * GiB, 5 * GiB / 4}) measure(flux, budget);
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
