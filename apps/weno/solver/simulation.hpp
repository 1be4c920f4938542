#pragma once

#include <functional>
#include <string>

#include "weno/output/snapshot.hpp"
#include "weno/solver/flow.hpp"

namespace spillway::weno {

/// Gets a run's results, on every rank alike.
class Observer {
 public:
  virtual ~Observer() = default;

  /// `dt` is the step that led to `moment`.
  virtual void add_row(const Moment& moment, double dt, const Totals& means) = 0;

  /// Records what a snapshot needs. What it returns is called once the state is known to be sound.
  /// The last snapshot of a run has no number.
  [[nodiscard]] virtual std::function<void()> begin_snapshot(
      const Flow& flow, const Moment& moment, std::optional<std::int64_t> number) = 0;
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
