#pragma once

#include <memory>
#include <string>
#include <vector>

#include "comm/communicator.hpp"
#include "comm/link.hpp"
#include "device/device.hpp"
#include "plan/window.hpp"
#include "spillway/runtime.hpp"

namespace spillway::detail {

/// What a rank has settled on at start-up.
struct Setup {
  Options options;
  RankInfo info;
  std::unique_ptr<Device> device;
  std::unique_ptr<Link> link;  ///< Null if all ghosts go through host memory.
  plan::Machine mine;
  plan::Machine weakest;                ///< The same on all ranks.
  std::uint64_t most_device_bytes = 0;  ///< The budget that this rank would have by default.
  int dry_ranks = 0;      ///< If not 0, passes are planned for so many ranks and none runs.
  bool imagined = false;  ///< `info` is of a GPU that is not there.
  std::vector<std::string> warnings;
};

/// Finds the device, the cores, the budgets and the transport of each rank. Collective.
/// A `dry_run` of no ranks is a real one.
[[nodiscard]] Setup set_up(Communicator& comm, const Options& given, const DryRun& dry_run);

}  // namespace spillway::detail
