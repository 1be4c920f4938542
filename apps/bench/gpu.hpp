#pragma once

// For the baselines that use CUDA by themselves.

#include <functional>
#include <memory>
#include <string>

#include "spillway/error.hpp"
#include "spillway/kernel.hpp"

#if SPILLWAY_CUDA_SOURCE
namespace spillway::bench {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) {
    throw DeviceError(std::string("CUDA failed: ") + cudaGetErrorString(status));
  }
}

template <class T>
using Owned = std::unique_ptr<T, std::function<void(T*)>>;

template <class T>
Owned<T> device_memory(std::size_t count) {
  T* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)));
  return {memory, &cudaFree};
}

}  // namespace spillway::bench
#endif
