#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "spillway/error.hpp"

namespace spillway::detail {

/// Throws DeviceError unless `status` is success. `doing` completes "CUDA failed ...".
inline void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw DeviceError(std::string("CUDA failed ") + doing + ": " + cudaGetErrorString(status));
}

}  // namespace spillway::detail
