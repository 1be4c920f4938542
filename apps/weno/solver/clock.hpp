#pragma once

#include <cstdint>
#include <optional>

#include "weno/case/case.hpp"
#include "weno/output/snapshot.hpp"

namespace spillway::weno {

/// The step and the time of a run. It shortens steps to land on each snapshot and on the end.
class Clock {
 public:
  /// All that a clock knows beside its case.
  struct Reading {
    Moment start;
    Moment now;
    Moment anchor;
    double length = 0;
    std::int64_t past_snapshots = 0;
  };

  Clock(const Case& flow, const Moment& start);
  /// Goes on from `reading`. Throws UsageError if that is past the case's end, or if the case would
  /// use the number of a past snapshot again.
  Clock(const Case& flow, const Reading& reading);

  [[nodiscard]] Reading reading() const {
    return {start_, now_, anchor_, length_, past_snapshots()};
  }

  [[nodiscard]] const Moment& now() const { return now_; }
  [[nodiscard]] std::int64_t steps_taken() const { return now_.step - start_.step; }
  [[nodiscard]] bool ended() const;
  /// From 0 to 1.
  [[nodiscard]] double progress() const;

  /// The number of the snapshot that is due now.
  [[nodiscard]] std::optional<std::int64_t> snapshot() const { return due_; }

  /// Takes a step of about `dt` or less, and returns its length.
  double advance(double dt);

 private:
  [[nodiscard]] std::optional<double> time_of(std::int64_t snapshot) const;
  [[nodiscard]] std::int64_t past_snapshots() const { return due_.value_or(next_); }
  void find_due_snapshot();

  const Case* case_;
  Moment start_;
  Moment now_;
  Moment anchor_;  ///< Steps of one length are counted from here, so that no error adds up.
  double length_ = 0;
  std::int64_t next_ = 0;
  std::optional<std::int64_t> due_;
};

}  // namespace spillway::weno
