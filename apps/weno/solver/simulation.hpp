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
  [[nodiscard]] virtual std::function<void()> begin_snapshot(const Flow& flow, const Moment& moment,
                                                             const std::string& name) = 0;
};

/// Checks the files that the case starts from, and returns when it starts.
[[nodiscard]] Moment check_start(Runtime& runtime, const Case& flow);

/// Runs the case to its end, and returns that moment. `progress` gets the share done. Throws Error
/// if the solution blows up, having reported everything before that step.
Moment simulate(Runtime& runtime, const Case& flow, const Moment& start, Observer& observer,
                const std::function<void(double)>& progress = {});

}  // namespace spillway::weno
