#pragma once

// How many launches it takes to hide the bus differs twofold between hosts, and a longer pass than
// that costs rim and tile size. So the bus is measured, once, when it first matters.

#include "comm/communicator.hpp"
#include "exec/residents.hpp"
#include "plan/window.hpp"

namespace spillway::detail {

/// True if `pass` streams enough for a few milliseconds of measuring to pay. The same on all ranks,
/// given the weakest `machine`.
[[nodiscard]] bool depends_on_bus(const plan::Pass& pass, const plan::Machine& machine,
                                  std::size_t page_bytes);

/// Copies both ways on all ranks at once, and returns the slowest rank's bytes a second each way.
/// Collective.
[[nodiscard]] std::uint64_t measure_bus(Communicator& comm, Residents& residents);

}  // namespace spillway::detail
