#include "bench/flow_run.hpp"

#include <cmath>
#include <sstream>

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

constexpr const char* channel =
#include "channel.yaml.inc"
    ;

std::string eddies_of(const std::string& one, const std::string& two) {
  std::ostringstream sum;
  for (int k = 1; k <= 16; k *= 2)
    sum << '+' << one << '(' << k << "*x) * " << two << '(' << k << "*y) * cos(" << k << "*z) / "
        << k << "^(1/3)";
  return sum.str();
}

/// Notes when each pass ends. The first steps warm up, and the last pass keeps no state, so neither
/// is timed.
class Stopwatch final : public weno::Observer {
 public:
  struct Lap {
    std::chrono::steady_clock::time_point at;
    Statistics statistics;
    weno::Moment moment;
    weno::Means means;
  };

  explicit Stopwatch(Runtime& runtime) : runtime_(&runtime) {}

  void add_row(const weno::Moment& moment, double /*dt*/, const weno::Means& means,
               double /*drive*/) override {
    const Statistics statistics = runtime_->statistics();
    if (!laps.empty() && laps.back().statistics.passes == statistics.passes) laps.pop_back();
    laps.push_back({std::chrono::steady_clock::now(), statistics, moment, means});
  }

  std::function<void()> begin_snapshot(const weno::Occasion& /*now*/,
                                       std::optional<std::int64_t> /*number*/) override {
    return [] {};
  }

  std::vector<Lap> laps;

 private:
  Runtime* runtime_;
};

void check_decay(const weno::Case& flow, Scene scene, const Stopwatch& watch) {
  const auto& [mass, energy, kinetic, enstrophy, momentum, loads] = watch.laps.back().means;
  const double time = watch.laps.back().moment.time;
  double rounding = flow.physics.scheme.single_precision ? 1e-6 : 1e-14;
  if (!loads.empty()) rounding = 3e-3;  // A body's wall leaks a little, and takes kinetic energy.
  // The scheme's own dissipation falls at least as the cube of a cell's width.
  const double slack = time * (5e-5 + 2 * std::pow(flow.physics.grid.width[0], 3)) + rounding;
  const bool kept = scene == Scene::channel
                        ? std::abs(momentum - 0.9884) < 0.03
                        : std::abs(energy / watch.laps[0].means.energy - 1) <= rounding;
  const bool decays =
      std::abs(kinetic - (0.125 - 0.75 * flow.physics.gas.viscosity * time)) <= slack;
  if (std::abs(mass - watch.laps[0].means.mass) <= rounding && kept &&
      (decays || scene != Scene::vortex || !loads.empty()))
    return;
  throw Error("WENO on " + cube(flow.physics.grid.cells[0]) +
              " has not kept its mass and energy, or its " + "kinetic energy is off by " +
              rounded(kinetic - 0.125) + " at time " + rounded(time));
}

}  // namespace

weno::Case case_of(FlowSetup setup) {
  for (int axis = 0; axis < 3; ++axis) {
    const std::string at = '[' + std::to_string(axis) + "]=";
    setup.overrides.push_back("grid.cells" + at +
                              std::to_string(setup.side * setup.vortices[axis]));
    if (setup.scene == Scene::channel) continue;
    setup.overrides.push_back("grid.upper" + at + "2*pi*" + std::to_string(setup.vortices[axis]));
  }
  setup.overrides.push_back("time.steps=" + std::to_string(setup.steps));
  if (setup.scene == Scene::channel) {
    setup.overrides.insert(setup.overrides.begin(), "output={history: 4}");
    return weno::parse_case(channel, "channel", setup.overrides);
  }
  if (setup.scene == Scene::eddies) {
    setup.overrides.push_back("initial.velocity[0]=" + eddies_of("sin", "cos"));
    setup.overrides.push_back("initial.velocity[1]=-(" + eddies_of("cos", "sin") + ')');
  }
  if (setup.viscous) setup.overrides.emplace_back("gas.viscosity=1/1600");
  return weno::parse_case(taylor_green, "taylor-green", setup.overrides);
}

std::uint64_t bytes_in_core(const Options& options, const FlowSetup& setup) {
  Runtime runtime(DryRun{}, options);
  Stopwatch watch(runtime);
  weno::Course course;
  course.assumed_rate = 1e3;
  weno::simulate(runtime, case_of(setup), course, watch);
  return runtime.forecast().device_bytes;
}

FlowRun run_flow(const Options& options, const FlowSetup& setup, MPI_Comm ranks) {
  const weno::Case flow = case_of(setup);
  Runtime runtime(ranks, options);
  Stopwatch watch(runtime);
  weno::simulate(runtime, flow, {}, watch);
  check_decay(flow, setup.scene, watch);

  const std::size_t laps = watch.laps.size();
  if (laps < 3) throw Skip("all its steps fit one pass");
  std::size_t warm = 0;
  while (warm + 3 < laps && watch.laps[warm].moment.step < setup.untimed_steps) ++warm;
  const Stopwatch::Lap& first = watch.laps[warm];
  const Stopwatch::Lap& last = watch.laps[laps - 2];
  const auto cells = static_cast<double>(flow.physics.grid.size());
  const auto steps = static_cast<double>(last.moment.step - first.moment.step);
  const double seconds = std::chrono::duration<double>(last.at - first.at).count() / steps;
  const auto grown = [&](std::uint64_t Statistics::* count) {
    return static_cast<double>(last.statistics.*count - first.statistics.*count);
  };
  const Statistics& peaks = watch.laps.back().statistics;
  return {3 * cells / seconds / 1e9,
          steps / grown(&Statistics::passes),
          static_cast<double>(peaks.peak_device_bytes) / cells,
          static_cast<double>(peaks.peak_host_bytes) / cells,
          seconds,
          grown(&Statistics::bytes_between_ranks) / steps};
}

}  // namespace spillway::bench
