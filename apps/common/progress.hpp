#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace spillway::apps {

enum class ProgressStyle : std::uint8_t { automatic, bar, lines, off };

/// `90 s`, `5 min` or `2 h 30 min`.
[[nodiscard]] std::string duration_text(double seconds);

/// A bar that redraws itself, or a plain line now and then, on standard error.
class Progress {
 public:
  Progress(std::string label, ProgressStyle style);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void update(double share);

 private:
  using Clock = std::chrono::steady_clock;

  std::string label_;
  bool bar_;
  bool asked_for_;
  bool drawn_ = false;
  bool complete_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point shown_ = start_;
};

}  // namespace spillway::apps
