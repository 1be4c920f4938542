#pragma once

#include <string>
#include <vector>

#include "trace/breakdown.hpp"
#include "trace/findings.hpp"
#include "trace/kernels.hpp"

namespace spillway::detail::trace {

/// All that is worked out from a trace.
struct Summary {
  explicit Summary(Trace whole);

  [[nodiscard]] std::string json() const;

  /// For a terminal.
  [[nodiscard]] std::string words() const;

  Trace trace;
  std::vector<Breakdown> breakdowns;  ///< One for each rank.
  std::vector<KernelTotal> kernels;
  std::vector<Finding> findings;
};

}  // namespace spillway::detail::trace
