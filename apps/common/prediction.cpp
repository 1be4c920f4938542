#include "common/prediction.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iomanip>
#include <sstream>

#include "common/progress.hpp"
#include "common/table.hpp"
#include "spillway/error.hpp"

namespace spillway::apps {
namespace {

/// Every variable that is meant for the real run is overridden.
Options on_the_cpu() {
  Options options;
  options.device = DeviceKind::cpu;
  options.log = LogLevel::quiet;
  options.transport = Transport::mpi;
  options.weights = {1};
  options.device_memory = options.host_memory = Budget::parse("40%");
  options.scratch = std::filesystem::temp_directory_path();
  options.report = options.trace = "";
  return options;
}

/// The sample's real time over the model's.
double slowness(const Options& options, const Work& work) {
  Runtime dry(DryRun{}, options);
  const std::function<void()> plan = work.sample(dry);
  plan();
  const double before = dry.forecast().seconds;
  plan();
  const double modelled = dry.forecast().seconds - before;

  Runtime real(MPI_COMM_SELF, options);
  const std::function<void()> advance = work.sample(real);
  std::chrono::duration<double> taken{};
  for (int round = 0; round < 2; ++round) {  // The first touches the memory.
    const auto start = std::chrono::steady_clock::now();
    advance();
    real.wait();
    taken = std::chrono::steady_clock::now() - start;
  }
  return taken.count() / modelled;
}

/// Thin tiles run at another speed, so the sample gets the run's window if it has any use for it.
double slowness_of(const Prediction& prediction, const Work& work) {
  Options options = on_the_cpu();
  options.threads = prediction.rank.threads;
  if (prediction.forecast.streamed_passes > 0 && prediction.rank.device_budget < GiB) {
    Options tight = options;
    tight.device_memory = prediction.rank.device_budget;
    try {
      return slowness(tight, work);
    } catch (const BudgetError&) {  // The sample's planes are wider than the run's.
      return slowness(options, work);
    }
  }
  return slowness(options, work);
}

std::string bytes_text(double bytes) {
  return bytes < 1e19 ? format_bytes(static_cast<std::uint64_t>(bytes)) : "more than 8 EiB";
}

std::string count_text(double count) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(0) << count;
  return text.str();
}

std::string seconds_text(double seconds) {
  std::ostringstream text;
  if (seconds < 100) {
    text << std::setprecision(3) << seconds << " s";
  } else {
    text << count_text(seconds) << " s";
  }
  if (seconds >= 120 && seconds < 1e15) text << " (" << duration_text(seconds) << ')';
  return text.str();
}

}  // namespace

std::unique_ptr<Runtime> make_inspector() {
  return std::make_unique<Runtime>(MPI_COMM_SELF, on_the_cpu());
}

Prediction predict(Options options, const DryRun& dry_run, const Work& work) {
  if (options.log != LogLevel::debug) options.log = LogLevel::quiet;
  Prediction prediction{.ranks = dry_run.ranks, .steps = work.steps, .rank = {}, .forecast = {}};
  const auto plan_steps = [&](std::int64_t steps) {
    Runtime runtime(dry_run, options);
    prediction.rank = runtime.info();
    work.record(runtime, steps);
    return runtime.forecast();
  };
  Forecast& all = prediction.forecast;
  all = plan_steps(work.steps <= 3 * work.batch ? work.steps : 2 * work.batch);
  if (work.steps > 3 * work.batch) {
    const Forecast shorter = plan_steps(work.batch);
    const double batches = static_cast<double>(work.steps) / static_cast<double>(work.batch) - 2;
    for (double Forecast::* total :
         {&Forecast::passes, &Forecast::streamed_passes, &Forecast::bytes_to_device,
          &Forecast::bytes_from_device, &Forecast::bytes_to_other_ranks, &Forecast::bytes_of_files,
          &Forecast::seconds, &Forecast::fused_steps, &Forecast::fused_groups}) {
      all.*total += batches * std::max(all.*total - shorter.*total, 0.0);
    }
  }
  if (prediction.rank.device == DeviceKind::cpu) all.seconds *= slowness_of(prediction, work);
  return prediction;
}

void print_prediction(std::ostream& out, const Prediction& prediction) {
  const auto& [ranks, steps, rank, forecast] = prediction;
  const std::string device = rank.device == DeviceKind::cuda
                                 ? rank.device_name
                                 : std::to_string(rank.threads) +
                                       (rank.threads == 1 ? " thread of " : " threads of ") +
                                       rank.device_name;
  const auto of = [](std::uint64_t bytes, std::uint64_t budget) {
    return format_bytes(bytes) + " of " + format_bytes(budget);
  };
  print_table(
      out,
      {{"Ranks", std::to_string(ranks) + ", each on " + device +
                     (ranks > 1 ? "; ghosts by " + rank.transport : "")},
       {"Partition", forecast.partition},
       {"Steps", std::to_string(steps) + " in " + count_text(forecast.passes) + " passes, " +
                     (forecast.streamed_passes > 0
                          ? count_text(forecast.streamed_passes) + " of them streamed"
                          : "in core")},
       {"Fused", forecast.fused_groups > 0 ? count_text(forecast.fused_steps) + " launches in " +
                                                 count_text(forecast.fused_groups) + " groups"
                                           : "none"},
       {"Device memory", of(forecast.device_bytes, rank.device_budget)},
       {"Host memory", of(forecast.host_bytes, rank.host_budget)},
       {"Scratch", format_bytes(forecast.scratch_bytes)},
       {"PCIe", bytes_text(forecast.bytes_to_device) + " up, " +
                    bytes_text(forecast.bytes_from_device) + " down"},
       {"Network", bytes_text(forecast.bytes_to_other_ranks) + " sent"},
       {"Files", bytes_text(forecast.bytes_of_files) + " read and written"},
       {"Predicted time", seconds_text(forecast.seconds) + ", without start-up and files"}});
  if (ranks > 1) out << "Memory and bytes are those of the rank with the largest box.\n";
}

}  // namespace spillway::apps
