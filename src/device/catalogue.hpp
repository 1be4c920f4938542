#pragma once

// What the planner expects of a GPU, from its data sheet.

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "device/device.hpp"
#include "spillway/size.hpp"

namespace spillway::detail {

struct GpuPeaks {
  double memory_rate;  ///< Bytes a second.
  int multiprocessors;
  double clock_rate;
  int fp64_lanes;    ///< Of each multiprocessor.
  int shared_bytes;  ///< The most that a block can have.
};

/// Of each multiprocessor of an `sm_<capability>`.
[[nodiscard]] constexpr int fp32_lanes(int capability) {
  return capability == 60 || (capability >= 70 && capability <= 80) ? 64 : 128;
}

[[nodiscard]] inline DeviceFacts gpu_facts(std::string name, const GpuPeaks& peaks) {
  constexpr int shared_bytes_a_cycle = 128;
  const double cycles = peaks.multiprocessors * peaks.clock_rate;
  return {.kind = DeviceKind::cuda,
          .name = std::move(name),
          .granularity = 2 * MiB,
          .memory_rate = std::max(0.82 * peaks.memory_rate, 1e11),
          .operation_rate = 0.55 * cycles * peaks.fp64_lanes,
          .bus_rate = 20e9,
          .launch_seconds = 5e-6,
          .shared_rate = shared_bytes_a_cycle * cycles,
          .shared_bytes = peaks.shared_bytes,
          .multiprocessors = peaks.multiprocessors};
}

/// A card that a dry run can plan for where there is none.
struct KnownGpu {
  std::string_view key;
  std::string_view name;
  std::uint64_t free_bytes;
  GpuPeaks peaks;
  double bus_rate;  ///< Each way, with both ways busy.
};

inline constexpr std::array known_gpus{
    KnownGpu{
        "a100", "A100 SXM 80GB", 78 * GiB, {2.039e12, 108, 1.41e9, 32, medium_shared_bytes}, 18e9},
    KnownGpu{
        "h100", "H100 SXM 80GB", 78 * GiB, {3.352e12, 132, 1.98e9, 64, large_shared_bytes}, 30e9},
    KnownGpu{
        "h200", "H200 SXM 141GB", 139 * GiB, {4.8e12, 132, 1.98e9, 64, large_shared_bytes}, 30e9}};

}  // namespace spillway::detail
