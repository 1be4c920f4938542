#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_reduce.cuh>

#include "bench/gpu.hpp"
#include "bench/patterns/tuned.hpp"

namespace spillway::bench::tuned {
namespace {

struct Product {
  const double* a;
  const double* b;
  __host__ __device__ double operator()(int i) const { return a[i] * b[i]; }
};

using Word = unsigned long long;  // NOLINT(google-runtime-int): the type of CUDA's atomics.

__global__ void digest_kernel(const std::uint32_t* words, std::size_t count, Word* total) {
  Word sum = 0;
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count;
       i += gridDim.x * blockDim.x) {
    sum += scrambled(i << 32U | words[i]);
  }
  atomicAdd(total, sum);
}

}  // namespace

std::uint64_t digest(const void* memory, std::size_t bytes) {
  const auto total = device_memory<Word>(1);
  check(cudaMemset(total.get(), 0, sizeof(Word)));
  digest_kernel<<<1024, 256>>>(static_cast<const std::uint32_t*>(memory), bytes / 4, total.get());
  std::uint64_t result = 0;
  check(cudaMemcpy(&result, total.get(), sizeof(result), cudaMemcpyDefault));
  return result;
}

void sum(const double* a, const double* b, std::int64_t cells, double* result, void* workspace) {
  std::size_t bytes = sum_workspace_bytes;
  const int count = static_cast<int>(cells);
  if (b == nullptr) {
    cub::DeviceReduce::Sum(workspace, bytes, a, result, count);
  } else {
    const auto products =
        thrust::make_transform_iterator(thrust::counting_iterator<int>(0), Product{a, b});
    cub::DeviceReduce::Sum(workspace, bytes, products, result, count);
  }
}

}  // namespace spillway::bench::tuned
