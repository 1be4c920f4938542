#pragma once

#include <vector>

#include "runtime/holder.hpp"

namespace spillway::detail {

[[nodiscard]] std::vector<Box3> shares_of(const Version& version, int ranks);

/// Moves an array's cells between two ways of splitting it: rank `r` has the cells `given[r]` and
/// gets the cells `wanted[r]`. Collective.
void redistribute(Resources& resources, const Holder& from, const std::vector<Box3>& given,
                  const Holder& to, const std::vector<Box3>& wanted, std::size_t cell_bytes);

}  // namespace spillway::detail
