#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

namespace spillway::detail {

/// The pause in a polling loop: none for a short wait, then a small share of the time waited.
/// It stays under a millisecond, because MPI moves messages only while it is called.
class Backoff {
 public:
  /// One that `spins` never sleeps. That is for a thread whose core nobody else needs.
  explicit Backoff(bool spins = false) : spins_(spins) {}

  void pause() const {
    using std::chrono::microseconds;
    const auto waited = Clock::now() - since_;
    if (spins_ || waited < microseconds(200)) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::min<Clock::duration>(waited / 16, microseconds(250)));
    }
  }

  void reset() { since_ = Clock::now(); }

 private:
  using Clock = std::chrono::steady_clock;
  bool spins_;
  Clock::time_point since_ = Clock::now();
};

}  // namespace spillway::detail
