#pragma once

#include <vector>

#include "plan/pass.hpp"

namespace spillway::detail::plan {

/// For each launch of a pass in core, the cells that need nothing from other ranks. Any number of
/// launches may run on these first, in order, and all of them on the rest once the ghosts are
/// there. So an interior also keeps off the cells of a slot that an earlier launch has yet to use.
[[nodiscard]] std::vector<Box3> interiors(const Pass& pass, const Box3& territory);

}  // namespace spillway::detail::plan
