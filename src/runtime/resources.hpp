#pragma once

#include <cstdint>
#include <memory>

#include "base/log.hpp"
#include "base/thread_pool.hpp"
#include "comm/communicator.hpp"
#include "runtime/setup.hpp"
#include "spillway/runtime.hpp"
#include "storage/device_pool.hpp"
#include "storage/host_pool.hpp"
#include "storage/scratch.hpp"
#include "storage/store.hpp"

namespace spillway::detail {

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
