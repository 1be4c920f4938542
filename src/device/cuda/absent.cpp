// What a build without CUDA knows of GPUs.

#include "device/cuda/cuda_device.hpp"
#include "spillway/error.hpp"

namespace spillway::detail {

GpuCensus count_gpus() { return {.why_none = "Spillway was built without CUDA"}; }

OpenGpu open_gpu(int /*ordinal*/) { throw DeviceError(count_gpus().why_none); }

std::optional<int> gpu_holding(const void* /*pointer*/) { return std::nullopt; }

}  // namespace spillway::detail
