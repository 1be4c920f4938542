#include "device/cuda/occupancy.hpp"

#include <cuda.h>
#include <dlfcn.h>

#include <array>

namespace spillway::detail {

std::vector<GpuLimits> read_gpu_limits() {
  const std::unique_ptr<void, int (*)(void*)> driver(dlopen("libcuda.so.1", RTLD_LAZY), &dlclose);
  if (!driver) return {};
  const auto find = [&]<class Function>(Function*, const char* name) {
    return reinterpret_cast<Function*>(dlsym(driver.get(), name));
  };
  int count = 0;
  find(decltype (&cuDeviceGetCount)(), "cuDeviceGetCount")(&count);
  std::vector<GpuLimits> gpus(count);
  for (int gpu = 0; gpu < count; ++gpu) {
    const auto ask = [&](CUdevice_attribute which) {
      int value = 0;
      find(decltype (&cuDeviceGetAttribute)(), "cuDeviceGetAttribute")(&value, which, gpu);
      return value;
    };
    std::array<char, 256> name{};
    find(decltype (&cuDeviceGetName)(), "cuDeviceGetName")(name.data(), name.size() - 1, gpu);
    gpus[gpu].name = name.data();
    gpus[gpu].peak_bandwidth = 2e3 * ask(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) *
                               ask(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8;
    cudaOccDeviceProp& to = gpus[gpu].properties;
    to.computeMajor = ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    to.computeMinor = ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    to.maxThreadsPerBlock = ask(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    to.maxThreadsPerMultiprocessor = ask(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
    to.regsPerBlock = ask(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK);
    to.regsPerMultiprocessor = ask(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR);
    to.warpSize = ask(CU_DEVICE_ATTRIBUTE_WARP_SIZE);
    to.sharedMemPerBlock = ask(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
    to.sharedMemPerMultiprocessor = ask(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
    to.numSms = ask(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    to.sharedMemPerBlockOptin = ask(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    to.reservedSharedMemPerBlock = ask(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK);
  }
  return gpus;
}

void describe_occupancy(const GpuLimits& gpu, const BlockNeeds& block, Details& details) {
  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = block.threads;
  function.numRegs = block.registers;
  function.sharedSizeBytes = block.static_shared;
  function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  function.maxDynamicSharedSizeBytes = block.dynamic_shared;
  const cudaOccDeviceState state;
  cudaOccResult result{};
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &gpu.properties, &function, &state,
                                              block.threads,
                                              block.dynamic_shared) != CUDA_OCC_SUCCESS) {
    return;
  }
  const char* limit = "blocks";
  if ((result.limitingFactors & OCC_LIMIT_SHARED_MEMORY) != 0) limit = "shared memory";
  if ((result.limitingFactors & OCC_LIMIT_REGISTERS) != 0) limit = "registers";
  if ((result.limitingFactors & OCC_LIMIT_WARPS) != 0) limit = "warps";
  const int warps = result.activeBlocksPerMultiprocessor * ((block.threads + 31) / 32);
  details.number("resident", result.activeBlocksPerMultiprocessor)
      .number("occupancy", 32.0 * warps / gpu.properties.maxThreadsPerMultiprocessor)
      .text("limit", limit);
}

}  // namespace spillway::detail
