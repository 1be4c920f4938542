#pragma once

#include <mpi.h>

#include <array>
#include <chrono>
#include <string>

#include "base/patience.hpp"

namespace spillway::detail {

/// Finds ranks that have stopped answering. Each rank sends beats to the one before it and listens
/// to the one after it, so the cost does not grow with their number, and a silent rank is named by
/// a rank that is alive. A rank beats only while it is in the library.
class Pulse {
 public:
  /// Collective.
  Pulse(MPI_Comm ranks, int tag, double timeout_seconds);

  void set_timeout(double seconds) { timeout_ = seconds; }

  /// Sends and takes beats if it is time. False once this rank has listened in vain for too long.
  [[nodiscard]] bool beat();

  /// Names the silent rank.
  [[nodiscard]] std::string complaint() const;

  /// Takes the beats that are under way, which a later communicator could otherwise receive.
  void stop() const;

 private:
  using Clock = std::chrono::steady_clock;

  void send(bool last) const;
  /// The number of beats taken, or -1 if the last is among them.
  [[nodiscard]] int take() const;

  MPI_Comm ranks_;
  int tag_;
  double timeout_;
  int before_ = 0;
  int after_ = 0;
  std::array<char, 256> host_after_{};
  Clock::time_point last_beat_ = Clock::now();
  Patience patience_;
  bool ended_ = false;
};

}  // namespace spillway::detail
