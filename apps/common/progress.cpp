#include "common/progress.hpp"

#include <unistd.h>

#include <algorithm>
#include <iostream>

namespace spillway::apps {

std::string duration_text(double seconds) {
  const auto whole = static_cast<std::int64_t>(seconds);
  if (whole < 120) return std::to_string(whole) + " s";
  if (whole < 7200) return std::to_string(whole / 60) + " min";
  return std::to_string(whole / 3600) + " h " + std::to_string(whole / 60 % 60) + " min";
}

Progress::Progress(std::string label, ProgressStyle style)
    : label_(std::move(label)),
      bar_(style == ProgressStyle::bar ||
           (style == ProgressStyle::automatic && isatty(STDERR_FILENO) != 0)),
      asked_for_(style != ProgressStyle::automatic) {}

Progress::~Progress() {
  if (bar_ && drawn_ && !complete_) std::cerr << '\n';
}

void Progress::update(double share) {
  using namespace std::chrono_literals;
  const Clock::time_point now = Clock::now();
  // A long job's log gets a line every tenth of the time so far, not thousands of them.
  const auto interval =
      bar_ ? Clock::duration(200ms) : std::max<Clock::duration>(5s, (now - start_) / 10);
  const bool last = share >= 1 && (drawn_ || asked_for_);
  if (complete_ || (now - shown_ < interval && !last)) return;
  share = std::min(share, 1.0);
  shown_ = now;
  drawn_ = true;
  complete_ = last;

  std::string line = label_ + ' ';
  if (bar_) {
    constexpr std::size_t width = 30;
    const auto filled = static_cast<std::size_t>(share * width);
    line = '\r' + line + '[' + std::string(filled, '#') + std::string(width - filled, '.') + "] ";
  }
  line += std::to_string(static_cast<int>(100 * share)) + '%';
  if (share > 0 && !last) {
    const double elapsed = std::chrono::duration<double>(now - start_).count();
    line += ", about " + duration_text(elapsed * (1 - share) / share) + " left";
  }
  if (bar_) line += "\x1b[K";
  std::cerr << line + (bar_ && !last ? "" : "\n");
}

}  // namespace spillway::apps
