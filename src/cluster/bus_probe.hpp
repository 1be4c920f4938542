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

/// In bytes a second.
struct HostRates {
  double bus = 1;  ///< Each way, with both ways busy.
  double mpi = 1;  ///< What MPI copies on the one thread that calls it.
};

/// Copies on all ranks at once, and returns the slowest rank's rates. Collective.
[[nodiscard]] HostRates measure_host(Communicator& comm, Residents& residents);

}  // namespace spillway::detail
