#pragma once

#include <cuda_occupancy.h>

#include <string>
#include <vector>

#include "base/recorder.hpp"

namespace spillway::detail {

struct GpuLimits {
  std::string name;
  double peak_bandwidth = 0;
  cudaOccDeviceProp properties;
};

/// By the GPUs' numbers. It asks only the driver, which must have started.
[[nodiscard]] std::vector<GpuLimits> read_gpu_limits();

struct BlockNeeds {
  int threads = 0;
  int registers = 0;
  int static_shared = 0;
  int dynamic_shared = 0;
};

/// Adds how many such blocks fit a multiprocessor, how full they make it, and what limits that.
void describe_occupancy(const GpuLimits& gpu, const BlockNeeds& block, Details& details);

}  // namespace spillway::detail
