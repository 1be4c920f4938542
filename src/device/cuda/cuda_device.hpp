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
  };

  std::vector<Gpu> gpus{};
  std::optional<int> current{};  ///< That of the calling thread's CUDA context, if it has one.
  std::string why_none{};
};

/// It makes no context. Throws DeviceError.
[[nodiscard]] GpuCensus count_gpus();

struct OpenGpu {
  std::unique_ptr<Device> device;
  std::size_t free_bytes = 0;
};

/// Works in the calling thread's CUDA context, which must be of GPU number `ordinal`. If there is
/// none, makes that GPU the thread's device. Throws DeviceError.
[[nodiscard]] OpenGpu open_gpu(int ordinal);

/// The GPU whose memory `pointer` is in. It does not start CUDA in a process that has not.
[[nodiscard]] std::optional<int> gpu_holding(const void* pointer);

}  // namespace spillway::detail
