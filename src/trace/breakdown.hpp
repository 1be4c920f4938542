#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "trace/trace.hpp"

namespace spillway::detail::trace {

/// What a device does at one moment, or what it waits for.
enum class State : std::uint8_t { computing, upload, download, neighbour, disk, host };

inline constexpr std::array<std::string_view, 6> state_names{"computing", "upload", "download",
                                                             "neighbour", "disk",   "host"};

/// Seconds in each state.
struct Shares {
  std::array<double, state_names.size()> seconds{};

  double& operator[](State state) { return seconds[static_cast<std::size_t>(state)]; }
  double operator[](State state) const { return seconds[static_cast<std::size_t>(state)]; }
  [[nodiscard]] double copies() const { return (*this)[State::upload] + (*this)[State::download]; }
};

/// A device's states, which cover the run without gaps.
class Breakdown {
 public:
  /// A device that is not computing waits for a neighbour if its rank does. Otherwise it waits for
  /// an upload, a download or the disk that is under way; of several, for the one that is busiest
  /// over the whole pass, since that one holds the others up. The rest is the host's.
  Breakdown(const Trace& trace, const Rank& rank);

  /// Their labels are States.
  [[nodiscard]] const std::vector<Span>& spans() const { return spans_; }
  [[nodiscard]] const Shares& total() const { return total_; }
  [[nodiscard]] Shares between(double start, double end) const;

 private:
  void add(State state, double start, double end);

  std::vector<Span> spans_;
  Shares total_;
};

}  // namespace spillway::detail::trace
