#pragma once

// These exist in every build. Without CUDA there are no GPUs.

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/topology.hpp"
#include "device/device.hpp"

namespace spillway::detail {

struct GpuCensus {
  struct Gpu {
    std::array<char, 16> uuid{};
    CoreSet near;
    int ordinal = 0;  ///< CUDA's number for it.
  };

  std::vector<Gpu> gpus{};       ///< Without those that are older than the build.
  std::optional<int> current{};  ///< Which of them the calling thread's CUDA context is on.
  std::string why_none{};
  bool passed_over = false;  ///< There is one that is too old.
};

/// It makes no context. Throws DeviceError.
[[nodiscard]] GpuCensus count_gpus();

/// Works in the calling thread's CUDA context, which must be of GPU number `ordinal`. If there is
/// none, makes that GPU the thread's device. Throws DeviceError.
[[nodiscard]] std::unique_ptr<Device> open_gpu(int ordinal);

/// On the calling thread's GPU. Throws DeviceError.
[[nodiscard]] std::size_t free_gpu_bytes();

/// Calls `work`, and then gives the calling thread back the CUDA context that it had, or none.
void keeping_context(void (*work)());

/// The GPU whose memory `pointer` is in. It does not start CUDA in a process that has not.
[[nodiscard]] std::optional<int> gpu_holding(const void* pointer);

}  // namespace spillway::detail
