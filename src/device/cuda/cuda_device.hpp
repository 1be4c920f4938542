#pragma once

// These exist in every build. Without CUDA there are no GPUs.

#include <array>
#include <cstdint>
#include <memory>
#include <string>

#include "device/device.hpp"

namespace spillway::detail {

struct GpuCensus {
  int count = 0;
  std::string why_none;
};

[[nodiscard]] GpuCensus count_gpus();

struct OpenGpu {
  std::unique_ptr<Device> device;
  std::array<char, 16> uuid{};
  std::uint64_t free_bytes = 0;
};

/// Makes GPU number `ordinal` the calling thread's device. Throws DeviceError.
[[nodiscard]] OpenGpu open_gpu(int ordinal);

}  // namespace spillway::detail
