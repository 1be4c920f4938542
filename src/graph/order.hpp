#pragma once

#include <span>
#include <vector>

#include "graph/record.hpp"

namespace spillway::detail {

/// An order of `records` that goes from one family to another as seldom as their arrays allow,
/// since that ends a pass. Each family's records keep their own order. A record comes after the
/// writers of what it reads, and after the readers of what it overwrites. What `wanted` needs comes
/// first.
[[nodiscard]] std::vector<int> order_by_family(std::span<const Record> records,
                                               const Outcome* wanted);

}  // namespace spillway::detail
