#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "exec/job.hpp"
#include "io/shared_output.hpp"
#include "spillway/runtime.hpp"

namespace spillway::detail {

/// All that touches cells or files on behalf of the engine. `LiveExecutor` does the work, and
/// `DryExecutor` adds up what it would take. Every call is collective, and throws on every rank.
class Executor {
 public:
  /// Hears the share of a pass that is done. It may be empty.
  using Progress = std::function<void(double)>;

  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  /// Runs one pass, and brings its versions, files and outcomes up to date. The device is idle
  /// afterwards, also after an error.
  void run(const Job& job, const Progress& progress);

  [[nodiscard]] virtual std::shared_ptr<SharedOutput> create_output(
      const SharedOutput::Request& request) = 0;

  /// Gives `version` a home in host memory or scratch, which `fill` writes. That may take long, and
  /// should stop once the communicator's alarm is raised. `topic` is what the ranks agree on.
  virtual void load(const std::shared_ptr<Version>& version, const std::string& topic,
                    const std::function<void(const Home&)>& fill) = 0;

  /// Reads `version` from `source` at once, in long pieces, if its shares lie there in short runs
  /// and the host has room for them. False if it is left to the passes.
  [[nodiscard]] virtual bool load_gathered(const std::shared_ptr<Version>& /*version*/,
                                           const Source& /*source*/) {
    return false;
  }

  /// True if every rank can read its share of `version` from its home, with no pass.
  [[nodiscard]] virtual bool can_read_back(const Version& version) = 0;

  /// True if kernels need to have been compiled for a GPU.
  [[nodiscard]] virtual bool runs_on_gpu() const = 0;

  /// For work that cannot be forecast. A dry run throws UsageError, saying that it "cannot `act`".
  virtual void require_live(std::string_view act) const = 0;

  /// For the passes so far. A live run throws UsageError.
  [[nodiscard]] virtual Forecast forecast() const = 0;

 private:
  /// Leaves the versions that are still wanted in their homes, and results in the outcomes.
  virtual void execute(const Job& job, const Progress& progress) = 0;
};

}  // namespace spillway::detail
