#pragma once

#include "spillway/detail/host/call.hpp"

namespace spillway::detail {

/// The box that `call` runs over, which may be empty. Throws UsageError if it cannot be recorded.
[[nodiscard]] Box3 checked_box(const Call& call);

/// The extents of the first array of `call` that has no mapping, or else on each axis as many
/// positions as the first array that follows it has cells for.
[[nodiscard]] Index3 natural_extent(const Call& call);

}  // namespace spillway::detail
