#pragma once

// Lets a host compiler build the part of the GPU's drivers that runs on the host. It then knows the
// type of each kernel that can be launched, and NVRTC compiles those by name.

#include <cstdint>
#include <typeinfo>

#include "python/kernels/cuda_keywords.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the names are CUDA's.
#define SPILLWAY_CUDA_SOURCE 1

// Device code is parsed and never called, so these need no definitions.
extern dim3 threadIdx, blockIdx, blockDim, gridDim;
void __syncthreads();
void __syncwarp();
int __syncthreads_or(int vote);
int __all_sync(unsigned lanes, int vote);
int __any_sync(unsigned lanes, int vote);
unsigned __activemask();
std::int64_t __shfl_sync(unsigned lanes, std::int64_t value, int lane);
std::int64_t __shfl_up_sync(unsigned lanes, std::int64_t value, unsigned by);
std::int64_t __shfl_down_sync(unsigned lanes, std::int64_t value, unsigned by);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

#include "python/kernels/interface.hpp"
#include "spillway/detail/host/cuda_launch.hpp"

namespace spillway::detail::cuda {

template <class Entry>
inline jit::GpuKernel& enlisted = jit::enlist(typeid(Entry).name());

template <class Entry, class... Arguments>
void launch(dim3 grid, int threads, std::size_t shared_bytes, const Processor& processor,
            const Arguments&... arguments) {
  void* pointers[] = {const_cast<Arguments*>(&arguments)...};
  jit::start(enlisted<Entry>, grid.x, grid.y, threads, shared_bytes, processor, pointers);
}

template <class Entry>
FusedCode inspect() {
  return jit::inspect(enlisted<Entry>);
}

}  // namespace spillway::detail::cuda
