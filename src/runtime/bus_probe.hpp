#pragma once

// How many launches it takes to hide the bus differs twofold between hosts, and a longer pass than
// that costs rim and tile size. So the bus is measured, once, when it first matters.

#include "plan/pass.hpp"
#include "runtime/residents.hpp"

namespace spillway::detail {

/// What the planner counts on of the measured rate. A burst flatters a link that others share, and
/// a pass that is too short loses more than one that is too long.
inline constexpr double sustained_share = 0.75;

/// True if `pass` streams enough for a few milliseconds of measuring to pay. The same on all ranks.
[[nodiscard]] bool depends_on_bus(const plan::Pass& pass, const Resources& resources);

/// Copies both ways on all ranks at once, and gives the planner the slowest rate. Collective.
void measure_bus(Resources& resources, Residents& residents);

}  // namespace spillway::detail
