// What a trace costs, and whether its advice pays.

#include <unistd.h>

#include <nlohmann/json.hpp>

#include "bench/flow_run.hpp"
#include "spillway/error.hpp"
#include "spillway/trace.hpp"

namespace spillway::bench {
namespace {

/// Options for a run whose trace is gone afterwards.
struct Traced {
  Traced(const Bench& bench, Options plain) : options(std::move(plain)) {
    options.trace = path =
        bench.memory_folder / ("spillway-bench-" + std::to_string(getpid()) + ".json");
  }
  ~Traced() { unlink(path.c_str()); }
  Traced(const Traced&) = delete;
  Traced& operator=(const Traced&) = delete;

  Options options;
  std::filesystem::path path;
};

void compare_speeds(Bench& bench, const std::string& name, const std::string& unit, Options options,
                    const std::function<double(const Options&)>& rate_of,
                    std::optional<Target> target) {
  options.trace = "";
  const Traced traced(bench, options);
  std::vector<double> without;
  std::vector<double> with;
  for (int turn = 0; turn < (bench.shrink > 4 ? 1 : 3); ++turn) {
    without.push_back(rate_of(options));
    with.push_back(rate_of(traced.options));
  }
  bench.figures.add({name + " with --trace", median(with), unit, "without", median(without), target,
                     "a trace of " + format_bytes(std::filesystem::file_size(traced.path))});
}

/// Whole runs are compared, as their traces time them.
void follow_advice(Bench& bench, std::int64_t planes) {
  const std::int64_t side = 1024 / bench.shrink;
  Options starved = bench.options;
  starved.device_memory = side * side * sizeof(double) * planes;
  Traced traced(bench, starved);
  const auto run = [&] {
    std::ignore =
        run_heat(traced.options, {side, side, side}, static_cast<int>(128 / bench.shrink));
    return nlohmann::json::parse(summarize_trace(traced.path, SummaryStyle::json));
  };
  const nlohmann::json before = run();
  if (before["findings"].empty() || before["findings"][0]["id"] != "starved-window") {
    throw Error("the trace of a starved window does not put that first");
  }
  const nlohmann::json& finding = before["findings"][0];
  const std::string flag = finding["flags"].at(0);
  traced.options.set("device-memory", flag.substr(flag.find(' ') + 1));
  const double seconds = before["seconds"];
  bench.figures.add({"time won by the advice for a window of " + std::to_string(planes) + " planes",
                     seconds - run()["seconds"].get<double>(), "s", "promised",
                     finding["saves"].get<double>(), bench.target(0.5),
                     "of " + rounded(seconds) + " s, by " + flag});
}

}  // namespace

void measure_tracing(Bench& bench) {
  if (bench.sized(17 * GiB) > bench.machine.device_budget)
    throw Skip("it needs 17 GiB of device memory");
  bench.require_host_memory(bench.sized(9 * GiB));
  const auto heat = [&](std::int64_t side, std::int64_t steps, const std::string& where,
                        const Options& options, std::optional<Target> target) {
    const auto rate = [&](const Options& each) {
      return run_heat(each, {side, side, side}, static_cast<int>(steps / bench.shrink)).rate;
    };
    compare_speeds(bench, "heat " + cube(side) + where, "Gcell/s", options, rate, target);
  };
  heat(512 / bench.shrink, 1024, "", bench.options, bench.target(0.97));
  heat(256 / bench.shrink, 4096, "", bench.options, std::nullopt);
  Options streamed = bench.options;
  streamed.device_memory = std::max(bench.sized(2 * GiB), 8 * MiB);
  heat(std::max<std::int64_t>(1024 / bench.shrink, 128), 256, " out of core", streamed,
       bench.target(0.97));

  const FlowSetup flow{side_of(bench, 256), true, 96 / bench.shrink};
  compare_speeds(
      bench, "WENO5 Navier-Stokes " + cube(flow.side), "G cell-stages/s", bench.options,
      [&](const Options& options) { return run_flow(options, flow).rate; }, bench.target(0.97));
  // At a tiny size there is no time to win.
  if (bench.shrink > 4) return;
  for (const std::int64_t planes : {16, 48}) follow_advice(bench, planes);
}

}  // namespace spillway::bench
