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

/// The peaks are of bytes and of FP64 instructions, in a second.
[[nodiscard]] inline DeviceFacts gpu_facts(std::string name, double peak_bytes,
                                           double peak_operations) {
  return {.kind = DeviceKind::cuda,
          .name = std::move(name),
          .granularity = 2 * MiB,
          .memory_rate = std::max(0.82 * peak_bytes, 1e11),
          .operation_rate = 0.55 * peak_operations,
          .bus_rate = 20e9,
          .launch_seconds = 4e-6};
}

/// A card that a dry run can plan for where there is none.
struct KnownGpu {
  std::string_view key;
  std::string_view name;
  std::uint64_t free_bytes;
  double peak_bytes;
  double peak_operations;
  double bus_rate;  ///< Each way, with both ways busy.
};

inline constexpr std::array known_gpus{
    KnownGpu{"a100", "A100 SXM 80GB", 78 * GiB, 2.039e12, 108 * 32 * 1.41e9, 18e9},
    KnownGpu{"h100", "H100 SXM 80GB", 78 * GiB, 3.352e12, 132 * 64 * 1.98e9, 30e9},
    KnownGpu{"h200", "H200 SXM 141GB", 139 * GiB, 4.8e12, 132 * 64 * 1.98e9, 30e9}};

}  // namespace spillway::detail
