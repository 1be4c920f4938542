#pragma once

#include <vector>

#include "graph/record.hpp"

namespace spillway::detail {

/// What a runtime asks of the launches that it is given.
struct CallRules {
  bool needs_gpu_code = false;
  bool checks_bounds = false;
};

/// Checks `call` and gives the arrays that it writes their new versions. Returns its record, after
/// those of any copies that it needs. Throws UsageError, and then has changed nothing.
[[nodiscard]] std::vector<Record> make_records(Call call, const CallRules& rules);

}  // namespace spillway::detail
