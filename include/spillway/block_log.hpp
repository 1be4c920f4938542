#pragma once

#include "spillway/detail/kernel/std.hpp"

namespace spillway {

namespace detail {

/// Times are nanoseconds of the GPU's global timer.
struct BlockEntry {
  unsigned long long start;  // NOLINT(google-runtime-int): the type of CUDA's atomics.
  unsigned long long end;    // NOLINT(google-runtime-int)
  unsigned multiprocessor;
  unsigned busy_threads;
};

}  // namespace detail

/// Lets `--trace-blocks` see inside a CUDA kernel. Get one from `Worker::block_log` for each
/// launch, and pass it by value. Unless the launch was asked for, each call costs one comparison.
struct BlockLog {
  detail::BlockEntry* entries = nullptr;
  unsigned count = 0;

  /// For a kernel with no register to spare, which had better be compiled with and without the log.
  [[nodiscard]] bool wanted() const { return entries != nullptr; }

#ifdef __CUDACC__
  /// Every thread calls it first. `has_work()` says if the thread has any, and is called only if
  /// the launch is logged.
  template <class HasWork>
  __device__ __forceinline__ void begin(const HasWork& has_work) const {
    if (entries == nullptr) return;
    const std::uint64_t time = now();
    const int busy = __syncthreads_count(has_work());
    const std::uint64_t index = block();
    if ((threadIdx.x | threadIdx.y | threadIdx.z) != 0 || index >= count) return;
    entries[index].start = time;
    entries[index].busy_threads = busy;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(entries[index].multiprocessor));
  }

  __device__ __forceinline__ void begin() const {
    begin([] { return true; });
  }

  /// Every thread that has work calls it last.
  __device__ __forceinline__ void end() const {
    if (entries == nullptr) return;
    const std::uint64_t index = block();
    if (index < count) atomicMax(&entries[index].end, now());
  }

 private:
  /// Read anew each time, so that no register holds it while the kernel works.
  __device__ __forceinline__ static std::uint64_t block() {
    uint3 at;
    asm volatile("mov.u32 %0, %%ctaid.x; mov.u32 %1, %%ctaid.y; mov.u32 %2, %%ctaid.z;"
                 : "=r"(at.x), "=r"(at.y), "=r"(at.z));
    return (std::uint64_t{at.z} * gridDim.y + at.y) * gridDim.x + at.x;
  }

  __device__ __forceinline__ static std::uint64_t now() {
    std::uint64_t time = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
  }
#else
  // Where the drivers are compiled for a CPU, nothing is logged.
  void begin(const auto& /*has_work*/) const {}
  void end() const {}
#endif
};

}  // namespace spillway
