// A CUDA program that does not use the library, with one fault or none.

#include <cstddef>
#include <string>
#include <vector>

#include "stopwatch.hpp"

namespace {

__global__ void scale(float* values, std::size_t count) {
  for (std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count;
       i += std::size_t{gridDim.x} * blockDim.x) {
    values[i] = 0.5F * values[i] + 1;
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::string fault = argc == 2 ? argv[1] : "";
  constexpr std::size_t count = 1 << 26;
  std::vector<float> host(fault == "pageable" ? count : 0);
  float* values = nullptr;
  if (cudaMalloc(&values, count * sizeof(float)) != cudaSuccess) return 1;
  Stopwatch stopwatch;
  if (fault == "pageable") {
    for (int step = 0; step < 20; ++step) {
      cudaMemcpy(values, host.data(), count * sizeof(float), cudaMemcpyHostToDevice);
      scale<<<count / 1024, 256>>>(values, count);
      cudaMemcpy(host.data(), values, count * sizeof(float), cudaMemcpyDeviceToHost);
    }
  } else if (fault == "small-grid") {
    for (int step = 0; step < 30; ++step) scale<<<4, 256>>>(values, count);
  } else if (fault == "timed") {
    for (int step = 0; step < 200; ++step) {
      stopwatch.time(nullptr, [&] { scale<<<count / 1024, 256>>>(values, count); });
    }
  } else {
    for (int step = 0; step < 4000; ++step) scale<<<count / 1024, 256>>>(values, count);
  }
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  return fault == "fails" ? 3 : 0;
}
