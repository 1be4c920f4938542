#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>

#include "base/thread_pool.hpp"
#include "device/device.hpp"
#include "memory/device_pool.hpp"
#include "memory/host_pool.hpp"
#include "memory/scratch.hpp"

namespace spillway::detail {

/// One rank's memory, fastest first, and the threads that move bytes between the slower tiers.
/// The device must outlive it, and it must outlive every buffer, store and lane that is made from
/// it.
struct Tiers {
  struct Settings {
    std::uint64_t device_bytes = 0;
    std::uint64_t host_bytes = 0;
    std::size_t page_bytes = 0;  ///< The same on all ranks, since a message is a page.
    std::filesystem::path scratch_folder{};
    int threads = 1;
    CoreSet cores{};      ///< Where the threads stay. If it is empty, they run anywhere.
    bool poison = false;  ///< Overwrites pages as they come back, for tests.
    bool spins = false;   ///< The calling thread has a core to itself.
  };

  Tiers(Device& own, const Settings& settings)
      : device(own),
        threads(settings.threads, settings.cores),
        device_pool(own, settings.device_bytes, settings.page_bytes),
        host(own, threads, settings.host_bytes, settings.page_bytes, settings.poison),
        scratch(settings.scratch_folder, settings.page_bytes),
        spins(settings.spins) {}

  Device& device;
  ThreadPool threads;
  DevicePool device_pool;
  HostPool host;
  Scratch scratch;
  bool spins;

  // What has crossed the bus.
  std::atomic<std::uint64_t> bytes_to_device = 0;
  std::atomic<std::uint64_t> bytes_from_device = 0;

  std::uint32_t next_phase = 0;  ///< Where the next store puts the gaps between its resident pages.
};

}  // namespace spillway::detail
