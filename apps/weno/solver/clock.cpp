#include "weno/solver/clock.hpp"

#include <algorithm>
#include <cmath>

#include "spillway/error.hpp"
#include "weno/case/names.hpp"

namespace spillway::weno {
namespace {

constexpr double max_snapshots = 1e6;

}  // namespace

Clock::Clock(const Case& flow, const Moment& start) : case_(&flow), start_(start), now_(start) {
  const double end = flow.time.end.value_or(start.time);
  if (end < start.time) {
    throw UsageError(flow.time.origin + ": the snapshot's time, " + text_of(start.time) +
                     ", is past the end.\nRaise time.end, or set time.start.");
  }
  if (const std::optional<double> interval = flow.output.interval) {
    if (std::max(start.time, end) / *interval > max_snapshots) {
      throw UsageError(flow.time.origin +
                       ": output.interval gives snapshots past the limit of a million");
    }
    next_ = static_cast<std::int64_t>(std::max(start.time / *interval, 0.0));
  }
  find_due_snapshot();
}

Clock::Clock(const Case& flow, const Reading& reading) : Clock(flow, reading.start) {
  now_ = reading.now;
  anchor_ = reading.anchor;
  length_ = reading.length;
  if (now_.time > flow.time.end.value_or(HUGE_VAL) ||
      steps_taken() > flow.time.steps.value_or(INT64_MAX)) {
    throw UsageError(flow.time.origin + ": the checkpoint, at step " + std::to_string(now_.step) +
                     " and time " + text_of(now_.time) + ", is past the end");
  }
  next_ = past_snapshots();
  find_due_snapshot();
  if (past_snapshots() < reading.past_snapshots && time_of(past_snapshots())) {
    throw UsageError(
        "with this output.interval or output.times, the next snapshot would replace number " +
        std::to_string(past_snapshots()) +
        ", from before the checkpoint.\nKeep the interval, or list the past times too.");
  }
}

bool Clock::ended() const {
  return now_.time >= case_->time.end.value_or(HUGE_VAL) || steps_taken() == case_->time.steps;
}

double Clock::progress() const {
  if (ended()) return 1;
  const double by_time =
      (now_.time - start_.time) / (case_->time.end.value_or(HUGE_VAL) - start_.time);
  return std::max(by_time, static_cast<double>(steps_taken()) /
                               static_cast<double>(case_->time.steps.value_or(INT64_MAX)));
}

std::optional<double> Clock::time_of(std::int64_t snapshot) const {
  const Output& output = case_->output;
  if (!output.interval && snapshot >= std::ssize(output.times)) return std::nullopt;
  const double time =
      output.interval ? static_cast<double>(snapshot) * *output.interval : output.times[snapshot];
  for (const double landmark : {start_.time, case_->time.end.value_or(start_.time)}) {
    if (same_but_for_rounding(time, landmark)) return landmark;
  }
  return time;
}

void Clock::find_due_snapshot() {
  due_.reset();
  for (; time_of(next_).value_or(HUGE_VAL) <= now_.time; ++next_) {
    if (time_of(next_) == now_.time) due_ = next_;
  }
}

double Clock::advance(double dt) {
  if (dt != length_) anchor_ = now_;
  length_ = dt;
  const double stop =
      std::min(time_of(next_).value_or(HUGE_VAL), case_->time.end.value_or(HUGE_VAL));
  const double before = now_.time;
  now_.time = anchor_.time + static_cast<double>(++now_.step - anchor_.step) * dt;
  // A sliver of a step would be left otherwise, where `dt` divides the way but for rounding.
  if (now_.time > stop - 1e-6 * dt) {
    const bool whole = same_but_for_rounding(now_.time, stop);
    now_.time = stop;
    anchor_ = now_;
    if (!whole) dt = stop - before;
  }
  find_due_snapshot();
  return dt;
}

}  // namespace spillway::weno
