#include <algorithm>
#include <chrono>
#include <iostream>
#include <sstream>

#include "common/digest.hpp"
#include "common/keeper.hpp"
#include "spillway/error.hpp"
#include "spillway/load.hpp"
#include "weno/output/results.hpp"
#include "weno/solver/footprint.hpp"
#include "weno/solver/sizing.hpp"

namespace spillway::weno {
namespace {

struct Request {
  std::string case_file;
  std::string output;
  std::vector<std::string> overrides;
  bool check = false;
  apps::CheckpointFlags checkpoints;
};

/// As comments, so that the whole output is a case file.
std::string memory_need(const Runtime& runtime, const Grid& grid, const Footprint& need) {
  const std::uint64_t budget = runtime.info().device_budget;
  std::ostringstream text;
  text << "# Memory for " << grid.size() << " cells on "
       << (runtime.ranks() == 1 ? "one rank"
                                : "each of " + std::to_string(runtime.ranks()) + " ranks")
       << ", about:\n"
       << "#   in core:      " << format_bytes(need.in_core) << " on the device\n"
       << "#   out of core:  " << format_bytes(need.window) << " or more on the device, and "
       << format_bytes(need.state) << " on the host\n"
       << "# The device budget of " << format_bytes(budget) << " is "
       << (need.in_core <= budget ? "enough" : "short of that") << " for a run in core.\n";
  return text.str();
}

void warn_of_leftovers(const apps::Program& program, const Results& results) {
  const std::vector<std::string> left = results.leftovers();
  if (left.empty()) return;
  program.warn(std::to_string(left.size()) +
               " of an earlier run's files are still in the output folder, such as " + left[0]);
}

template <int N>
std::string digests_of_start(Runtime& runtime, const Case& flow) {
  const Initial& initial = flow.initial;
  std::string text;
  const auto add = [&](const auto& array) {
    text += "digest of an array of the start: " + apps::digest_of(array) + '\n';
  };
  if (const std::optional<CaseFile>& snapshot = initial.snapshot) {
    for (const char* dataset : {density_dataset, pressure_dataset})
      add(load<double, N>(runtime, snapshot->path, {.dataset = dataset, .unpack = true}));
    add(load<std::array<double, 3>, N>(runtime, snapshot->path,
                                       {.dataset = velocity_dataset, .unpack = true}));
  } else {
    for (const CaseFile& file : files_of(initial)) {
      const LoadOptions options{.dataset = file.dataset, .unpack = true};
      if (initial.vectors && file.origin == initial.vectors->origin) {
        add(load<std::array<double, 3>, N>(runtime, file.path, options));
      } else {
        add(load<double, N>(runtime, file.path, options));
      }
    }
  }
  for (const CaseFile& file : files_of(flow.physics.bodies))
    add(load<double, N>(runtime, file.path, {.dataset = file.dataset, .unpack = true}));
  return text;
}

/// What a checkpoint must have been made from.
std::string description_of(Runtime& runtime, const Case& flow) {
  constexpr std::array by_axes{digests_of_start<1>, digests_of_start<2>, digests_of_start<3>};
  return "program: spillway-weno\n" + flow.identity +
         by_axes.at(flow.physics.grid.axes - 1)(runtime, flow);
}

void dry_run(const apps::Program& program, const DryRun& ranks, const Request& request) {
  const auto inspector = apps::make_inspector();
  const Case flow = read_case(request.case_file, request.overrides, inspector.get());
  const auto steps = estimate_steps(*inspector, flow, check_start(*inspector, flow));
  apps::print_prediction(
      std::cout,
      apps::predict(program.options(), ranks, work_of(flow, steps.value_or(1000), "final.vtkhdf")));
  if (!steps) {
    std::cout << "The flow will choose its own number of steps; --set time.steps=N plans for N.\n";
  } else if (!flow.time.dt && steps != flow.time.steps) {
    std::cout << "The number of steps is estimated from the start of the flow.\n";
  }
  if (flow.output.interval || !flow.output.times.empty()) {
    std::cout << "Files are counted for one snapshot.\n";
  }
}

void solve(const apps::Program& program, Runtime& runtime, const Case& flow, const Moment& start,
           const Request& request) {
  const std::string description = description_of(runtime, flow);
  apps::Keeper keeper(program, runtime, request.checkpoints, description, request.output);
  const Checkpoint* resumed = keeper.resumed();
  const Moment outset = resumed != nullptr ? check_resume(flow, *resumed) : start;
  Results results(runtime, flow, request.output, description, outset, keeper,
                  program.options().force.value_or(false));
  for (const CaseFile& file : files_of(flow.initial)) {
    if (request.checkpoints.folder.empty() || !results.may_replace(file.path)) continue;
    program.warn('"' + file.path.string() +
                 "\" is the start, and the run cannot be resumed once it has replaced that. Start "
                 "from a copy to be safe.");
  }
  keeper.begin(footprint_of(flow, 1, runtime.info().device).state);
  const Course course{.start = start,
                      .resumed = resumed,
                      .progress = program.meter("weno"),
                      .warn = std::bind_front(&apps::Program::warn, &program),
                      .wants_checkpoint = [&](std::int64_t step) { return keeper.wants(step); },
                      .keep =
                          [&](std::int64_t step, const auto& arrays, const std::string& state) {
                            results.sync();
                            keeper.keep(step, arrays, state);
                          }};
  const auto began = std::chrono::steady_clock::now();
  Moment end;
  try {
    end = simulate(runtime, flow, course, results);
  } catch (const Error&) {
    warn_of_leftovers(program, results);
    throw;
  }
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - began;
  results.sync();
  keeper.finish();
  warn_of_leftovers(program, results);
  const std::int64_t steps = end.step - outset.step;
  std::ostringstream line;
  line << std::fixed;
  line.precision(1);
  line << steps << " steps at "
       << 3e-6 * static_cast<double>(steps) * static_cast<double>(flow.physics.grid.size()) /
              seconds.count()
       << " million cell-stages a second, files included";
  program.inform(line.str());
}

void run(const apps::Program& program, Runtime& runtime, const Request& request) {
  if (request.output.empty() && !request.check) throw UsageError("give --output DIR, or --check");
  request.checkpoints.check();
  const Case flow = read_case(request.case_file, request.overrides, &runtime);
  const Moment start = check_start(runtime, flow);
  const Footprint need = footprint_of(flow, runtime.ranks(), runtime.info().device);
  if (request.check) {
    if (runtime.rank() == 0)
      std::cout << flow.resolved << memory_need(runtime, flow.physics.grid, need);
    return;
  }
  if (!flow.time.dt && flow.time.refresh == 1 && runtime.info().device == DeviceKind::cuda &&
      3 * need.state > runtime.info().device_budget) {
    program.warn(
        "out of core, choosing the time step at every step moves the whole state each time. "
        "--set time.refresh=4 is faster.");
  }
  if (!flow.output.times.empty() && flow.output.times.back() > flow.time.end.value_or(HUGE_VAL)) {
    program.warn("some of output.times are past time.end, and get no snapshot");
  }
  const auto too_late = [&](const auto& means) {
    return means.start >= flow.time.end.value_or(HUGE_VAL);
  };
  if ((flow.output.statistics && too_late(*flow.output.statistics)) ||
      std::ranges::any_of(flow.output.spectra, too_late))
    program.warn("the statistics or a spectrum start only after time.end, and get no file");
  solve(program, runtime, flow, start, request);
}

}  // namespace
}  // namespace spillway::weno

int main(int argc, char** argv) {
  using namespace spillway;
  weno::Request request;
  apps::Program program("weno",
                        "Solves the compressible Euler or Navier-Stokes equations on a box grid.",
                        "Examples:\n"
                        "  spillway-weno sod.yaml --output sod\n"
                        "  mpirun -n 4 --bind-to none spillway-weno taylor-green.yaml --output run "
                        "--set scheme.order=7");
  program.add({"CASE", "FILE", "The case: a YAML file", true}, request.case_file);
  program.add({"-o,--output", "DIR", "The folder for snapshots, pictures and history.csv"},
              request.output);
  program.add({"--set", "KEY=VALUE", "Override a value of the case; may be repeated"},
              request.overrides);
  program.add_switch("--check",
                     "Only check the case, and print it with its defaults and its memory need",
                     request.check);
  request.checkpoints.add_to(program, std::span(argv, argc));
  program.offer_dry_run([&](const DryRun& ranks) { weno::dry_run(program, ranks, request); });
  return program.run(argc, argv, [&](Runtime& runtime) { weno::run(program, runtime, request); });
}
