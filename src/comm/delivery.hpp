#pragma once

#include <algorithm>
#include <chrono>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "base/backoff.hpp"
#include "comm/communicator.hpp"

namespace spillway::detail {

/// Messages under way, which move while it is polled. They go in numbered waves, the lowest first.
class Delivery {
 public:
  static constexpr int all_waves = INT_MAX;

  Delivery() = default;
  Delivery(const Delivery&) = delete;
  Delivery& operator=(const Delivery&) = delete;
  virtual ~Delivery() = default;

  /// True if anything has moved.
  virtual bool advance() = 0;

  // The first wave that has not wholly arrived, or left; or else `all_waves`.
  [[nodiscard]] virtual int arrived() const = 0;
  [[nodiscard]] virtual int sent() const = 0;

  [[nodiscard]] bool finished() const { return std::min(arrived(), sent()) == all_waves; }

  void finish(Communicator& comm) {
    for (Backoff backoff(comm.spins); !finished(); comm.keep_watch()) {
      advance() ? backoff.reset() : backoff.pause();
    }
  }
};

/// For tests and stand-ins: holds each message back for as long as it would take to cross a link
/// that all of a rank's messages share.
class SlowLink {
 public:
  /// A `rate` of 0 holds nothing back.
  explicit SlowLink(double rate) : rate_(rate) {}

  [[nodiscard]] bool is_due(std::size_t bytes) const {
    return rate_ == 0 || busy_until_ + seconds_for(bytes) + latency <= now();
  }
  void send(std::size_t bytes) { busy_until_ += seconds_for(bytes); }

  /// The message that is due is not ready. The link cannot make up for the time that it waits.
  void idle(std::size_t bytes) { busy_until_ = now() - seconds_for(bytes) - latency; }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr double latency = 10e-6;

  [[nodiscard]] double seconds_for(std::size_t bytes) const {
    return rate_ == 0 ? 0 : static_cast<double>(bytes) / rate_;
  }
  [[nodiscard]] double now() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }

  double rate_;
  double busy_until_ = 0;
  Clock::time_point start_ = Clock::now();
};

/// All that goes to or from one peer in a delivery is one message of the trace.
class Passages {
 public:
  Passages(const Communicator& comm, bool sending)
      : recorder_(comm.recorder.get()), sending_(sending) {}
  Passages(const Passages&) = delete;
  Passages& operator=(const Passages&) = delete;

  ~Passages() {
    for (const auto& [peer, passage] : passages_) {
      recorder_->span(
          SpanKind::message, (sending_ ? "to rank " : "from rank ") + std::to_string(peer),
          sending_ ? "send" : "receive", start_, passage.end, Details().bytes(passage.bytes));
    }
  }

  void note_passed(int peer, std::size_t bytes) {
    if (recorder_ != nullptr) passages_[peer] = {Recorder::now(), passages_[peer].bytes + bytes};
  }

 private:
  struct Passage {
    std::int64_t end = 0;
    std::size_t bytes = 0;
  };

  Recorder* recorder_;
  bool sending_;
  std::int64_t start_ = Recorder::now();
  std::map<int, Passage> passages_;  ///< By peer.
};

}  // namespace spillway::detail
