#pragma once

#include <vector>

#include "plan/pass.hpp"

namespace spillway::detail::plan {

/// For each launch of a pass in core, the cells that need nothing but the rank's planes below
/// `whole_until`, with the ghosts beside them. Any number of launches may run on these, in order.
/// Once all have, they may go on to larger interiors; and at any time, once all ghosts are there,
/// to the rest. So an interior also keeps off the cells of a slot that an earlier launch has yet to
/// use.
[[nodiscard]] std::vector<Box3> interiors(const Pass& pass, const Box3& territory,
                                          std::int64_t whole_until);

}  // namespace spillway::detail::plan
