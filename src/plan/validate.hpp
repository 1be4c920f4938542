#pragma once

#include <optional>
#include <string>

#include "plan/window.hpp"

namespace spillway::detail::plan {

/// Plays a rank's pass plane by plane, with uploads as early and downloads as late as the queues'
/// order allows, and describes the first read of planes that are not yet written or already
/// overwritten. Race detectors cannot see these, because a ring has two addresses.
[[nodiscard]] std::optional<std::string> find_hazard(const Pass& pass, const Window& window,
                                                     const Box3& territory);

}  // namespace spillway::detail::plan
