#pragma once

#include <cstdint>
#include <memory>

#include "base/log.hpp"
#include "base/thread_pool.hpp"
#include "comm/communicator.hpp"
#include "device/device.hpp"
#include "plan/window.hpp"
#include "spillway/runtime.hpp"
#include "storage/device_pool.hpp"
#include "storage/host_pool.hpp"
#include "storage/scratch.hpp"
#include "storage/store.hpp"

namespace spillway::detail {

/// What a rank has settled on at start-up.
struct Setup {
  Options options;
  RankInfo info;
  std::unique_ptr<Device> device;
  plan::Machine mine;
  plan::Machine weakest;  ///< The same on all ranks.
  std::vector<std::string> warnings;
};

/// Finds the device, the cores and the budgets of each rank. Collective.
[[nodiscard]] Setup set_up(Communicator& comm, const Options& given);

/// All that a rank runs passes with.
struct Resources : Setup {
  Resources(Communicator& ranks, Setup setup);

  [[nodiscard]] std::unique_ptr<Store> make_store(std::size_t bytes, bool may_spill) {
    return std::make_unique<Store>(host, scratch, bytes, may_spill);
  }

  Communicator& comm;
  Log log;
  ThreadPool io;
  DevicePool device_pool;
  HostPool host;
  Scratch scratch;
  Statistics counts;  ///< Of this rank alone.
};

}  // namespace spillway::detail
