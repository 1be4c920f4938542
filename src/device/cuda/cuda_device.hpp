#pragma once

// These exist in every build. Without CUDA there are no GPUs.

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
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
  int ordinal = 0;
  std::array<char, 16> uuid{};
  std::uint64_t free_bytes = 0;
};

/// Opens the GPU of the calling thread's CUDA context. If it has none, makes GPU number `ordinal`
/// the thread's device. Throws DeviceError.
[[nodiscard]] OpenGpu open_gpu(int ordinal);

/// The GPU whose memory `pointer` is in. It does not start CUDA in a process that has not.
[[nodiscard]] std::optional<int> gpu_holding(const void* pointer);

}  // namespace spillway::detail
