#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "weno/output/snapshot.hpp"
#include "weno/solver/flow.hpp"

namespace spillway::weno {

/// The time that some samples stand for. Each stands for that since the one before.
struct Period {
  double from = 0;
  double to = 0;
  std::int64_t samples = 0;

  [[nodiscard]] double length() const { return to - from; }
};

/// The means over time of a run: its statistics and its spectra.
class TimeMeans {
 public:
  struct Powers {
    Period period;
    std::vector<double> sums{};  ///< Of `powers_of`, weighted by time.
  };

  /// Goes on with what `resumed` has of them. Throws UsageError if that would lose its statistics.
  TimeMeans(Runtime& runtime, const Case& flow, double time, const Checkpoint* resumed);

  /// Records the samples that are due. What it returns is called once the step is sound.
  [[nodiscard]] std::function<void()> sample(const Flow& flow, const Moment& moment);

  /// Null until there is a sample.
  [[nodiscard]] const LineSums* sums() const {
    return sums_ && period_.samples > 0 ? &*sums_ : nullptr;
  }
  [[nodiscard]] const Period& period() const { return period_; }
  /// For each spectrum, as far as the samples have been reported.
  [[nodiscard]] const std::vector<Powers>& spectra() const { return spectra_; }

  /// The lines that a checkpoint holds, beside the array of the sums.
  [[nodiscard]] std::string state() const;

 private:
  const Case* case_;
  Period period_;
  std::optional<LineSums> sums_;
  std::vector<Powers> spectra_;
  std::vector<double> recorded_;  ///< The time of each spectrum's last sample, reported or not.
};

}  // namespace spillway::weno
