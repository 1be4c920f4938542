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
  std::array<char, 16> uuid{};
  std::uint64_t free_bytes = 0;
};

/// Makes GPU number `ordinal` the calling thread's device. Throws DeviceError.
[[nodiscard]] OpenGpu open_gpu(int ordinal);

/// The GPU whose memory `pointer` is in. It does not start CUDA in a process that has not.
[[nodiscard]] std::optional<int> gpu_holding(const void* pointer);

/// Waits for all of this process's work on the current GPU, on any stream. Throws DeviceError.
void wait_for_gpu();

}  // namespace spillway::detail
