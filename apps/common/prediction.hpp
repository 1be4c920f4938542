#pragma once

// --dry-run: what a whole run would take, from the plans of its first steps.

#include <cstdint>
#include <functional>
#include <memory>
#include <ostream>
#include <string>

#include "spillway/runtime.hpp"

namespace spillway::apps {

/// A run of steps that are all alike.
struct Work {
  std::int64_t steps = 0;
  /// So many steps fill a few passes. Longer runs are extrapolated from one and from two batches.
  std::int64_t batch = 1;
  /// Records the run from its start to its outputs, as if it had so many steps.
  std::function<void(Runtime&, std::int64_t steps)> record;
  /// Sets up a small problem of the same kind, and returns what records a moment's worth of steps.
  /// Processors differ too much for a model, so that is timed if the device is the CPU.
  std::function<std::function<void()>(Runtime&)> sample;
};

struct Prediction {
  int ranks = 1;
  std::int64_t steps = 0;
  RankInfo rank;
  Forecast forecast;
};

/// A quiet runtime on this process's CPU, to look at inputs with.
[[nodiscard]] std::unique_ptr<Runtime> make_inspector();

[[nodiscard]] Prediction predict(Options options, const DryRun& dry_run, const Work& work);

void print_prediction(std::ostream& out, const Prediction& prediction);

}  // namespace spillway::apps
