#pragma once

#include <span>
#include <string>
#include <vector>

#include "trace/breakdown.hpp"

namespace spillway::detail::trace {

struct Finding {
  std::string id;
  std::string title;
  double seconds = 0;  ///< What it costs.
  double saves = 0;    ///< What the advice should win back; 0 if the trace cannot tell.
  std::string detail{};
  std::string advice{};
  std::vector<std::string> flags{};
};

/// The losses of a tenth of the run or more, the largest first. There is a breakdown for each rank.
[[nodiscard]] std::vector<Finding> find_losses(const Trace& trace,
                                               std::span<const Breakdown> breakdowns);

}  // namespace spillway::detail::trace
