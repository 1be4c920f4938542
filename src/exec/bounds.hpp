#pragma once

#include "graph/record.hpp"
#include "spillway/error.hpp"

namespace spillway::detail {

/// Names the launch, the array, the cell, the offset and what was declared.
[[nodiscard]] BoundsError out_of_reach(const Record& record, const Stray& stray);

}  // namespace spillway::detail
