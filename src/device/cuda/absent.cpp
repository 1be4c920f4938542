// What a build without CUDA knows of GPUs.

#include "device/cuda/cuda_device.hpp"
#include "spillway/error.hpp"

namespace spillway::detail {

GpuCensus count_gpus() { return {.why_none = "Spillway was built without CUDA"}; }

std::unique_ptr<Device> open_gpu(int /*ordinal*/) { throw DeviceError(count_gpus().why_none); }

std::size_t free_gpu_bytes() { return 0; }

void keeping_context(void (*work)()) { work(); }

std::optional<int> gpu_holding(const void* /*pointer*/) { return std::nullopt; }

}  // namespace spillway::detail
