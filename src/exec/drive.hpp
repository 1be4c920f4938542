#pragma once

#include <functional>
#include <string>

#include "comm/communicator.hpp"

namespace spillway::detail {

/// Work on the device and on files that one thread keeps going by polling.
class Polled {
 public:
  Polled() = default;
  Polled(const Polled&) = delete;
  Polled& operator=(const Polled&) = delete;
  virtual ~Polled() = default;

  /// Starts and retires whatever is ready, without waiting. True if anything was.
  virtual bool advance() = 0;
  [[nodiscard]] virtual bool finished() = 0;

  /// True while messages are under way, whose delay is no fault of this rank's device.
  [[nodiscard]] virtual bool awaits_others() const { return false; }

  /// True if the rank's threads have files to work on, and may need the caller's core.
  [[nodiscard]] virtual bool needs_all_cores() const { return true; }
};

/// Polls `work` to its end, within `together_with_alarm`. Returns false, with no error of its own,
/// if another rank has failed first. It calls `stepped`, unless that is empty, after every step.
///
/// If nothing moves for `timeout` seconds (0 is for ever), it ends the job on all ranks, saying
/// that this happened in `place()`. An exception would wait for the device on its way out.
bool drive(Polled& work, Communicator& comm, double timeout,
           const std::function<std::string()>& place, const std::function<void()>& stepped = {});

}  // namespace spillway::detail
