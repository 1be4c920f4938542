#pragma once

#include <algorithm>
#include <chrono>

namespace spillway::detail {

/// The time for which a polling loop has waited in vain. A gap between two polls counts for at most
/// an eighth of the limit, so a process that was suspended does not give up as it wakes.
class Patience {
 public:
  using Clock = std::chrono::steady_clock;

  /// Call it at every poll. A limit of 0 is never reached.
  [[nodiscard]] bool runs_out(double limit_seconds, Clock::time_point now = Clock::now()) {
    waited_ += std::min(std::chrono::duration<double>(now - last_poll_).count(), limit_seconds / 8);
    last_poll_ = now;
    return limit_seconds > 0 && waited_ > limit_seconds;
  }

  void renew(Clock::time_point now = Clock::now()) {
    last_poll_ = now;
    waited_ = 0;
  }

 private:
  Clock::time_point last_poll_ = Clock::now();
  double waited_ = 0;
};

}  // namespace spillway::detail
