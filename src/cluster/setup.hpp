#pragma once

#include <memory>
#include <string>
#include <vector>

#include "comm/communicator.hpp"
#include "comm/link.hpp"
#include "device/device.hpp"
#include "memory/tiers.hpp"
#include "plan/window.hpp"
#include "spillway/runtime.hpp"

namespace spillway::detail {

/// What a rank has settled on at start-up. Only the engine sees it whole.
struct Setup {
  Options options;
  RankInfo info;
  std::unique_ptr<Device> device;
  std::unique_ptr<Link> link;  ///< Null if all ghosts go through host memory.
  plan::Machine mine;
  plan::Machine weakest;                ///< The same on all ranks.
  std::uint64_t most_device_bytes = 0;  ///< The budget that this rank would have by default.
  int planned_ranks = 1;   ///< Those of the communicator, or those that a dry run asks for.
  bool bus_known = false;  ///< The machines have a rate that is measured, or from the catalogue.
  bool spins = false;      ///< The calling thread has a core that no kernel or other rank needs.

  [[nodiscard]] Tiers::Settings tier_settings() const;
};

/// Finds the device, the cores, the budgets and the transport of each rank. Collective.
/// A `dry_run` of no ranks is a real one.
[[nodiscard]] Setup set_up(Communicator& comm, const Options& given, const DryRun& dry_run);

}  // namespace spillway::detail
