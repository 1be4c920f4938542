#pragma once

#include <functional>
#include <string>

#include "weno/output/snapshot.hpp"
#include "weno/solver/time_means.hpp"

namespace spillway::weno {

/// A state of a run, as its observer is offered it.
struct Occasion {
  const Flow* flow;
  const TimeMeans* statistics;  ///< It lasts as long as the run.
  Moment moment;
  double dt;  ///< The step that led here.
};

/// Gets a run's results, on every rank alike.
class Observer {
 public:
  virtual ~Observer() = default;

  /// `dt` is the step that led to `moment`, and `drive` the force that held its mass flow.
  virtual void add_row(const Moment& moment, double dt, const Means& means, double drive) = 0;

  /// Records what a snapshot needs. What it returns is called once the state is known to be sound.
  /// The last snapshot of a run has no number.
  [[nodiscard]] virtual std::function<void()> begin_snapshot(
      const Occasion& now, std::optional<std::int64_t> number) = 0;

  /// The same at every step, for what has a schedule of its own. The run does not wait for it.
  [[nodiscard]] virtual std::function<void()> begin_measuring(const Occasion& /*now*/) {
    return [] {};
  }
};

/// Checks the files that the case starts from, and returns when it starts.
[[nodiscard]] Moment check_start(Runtime& runtime, const Case& flow);

/// Returns the checkpoint's moment. Throws UsageError if the case cannot go on from it.
[[nodiscard]] Moment check_resume(const Case& flow, const Checkpoint& checkpoint);

/// Where a run starts, and who follows it. Any of the functions may be empty.
struct Course {
  Moment start{};
  const Checkpoint* resumed = nullptr;
  /// A dry run sees no flow, and takes this for the CFL number of a time step of 1.
  std::optional<double> assumed_rate{};
  std::function<void(double share_done)> progress{};
  std::function<void(const std::string&)> warn{};
  /// Asked after each step but the last. If it says so, all results so far are reported, and `keep`
  /// gets what a checkpoint must hold.
  std::function<bool(std::int64_t step)> wants_checkpoint{};
  std::function<void(std::int64_t, const std::vector<NamedArray>&, const std::string&)> keep{};
};

/// Runs the case to its end, and returns that moment. Throws Error if the solution blows up, having
/// reported everything before that step. A resumed run reports its checkpoint's step again.
Moment simulate(Runtime& runtime, const Case& flow, const Course& course, Observer& observer);

}  // namespace spillway::weno
