#pragma once

// Enough of CUDA for the GPU's drivers to run on a CPU, a block at a time, with a thread for each
// of its threads. Copies to shared memory are not asynchronous here, but a missing barrier is a
// race that ThreadSanitizer sees. Include it before the headers in spillway/detail/kernel.

#include <algorithm>
#include <array>
#include <atomic>
#include <barrier>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <thread>
#include <vector>

#include "python/kernels/cuda_keywords.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the names are CUDA's.
inline thread_local dim3 threadIdx;
inline thread_local dim3 blockIdx;
inline dim3 blockDim;
inline dim3 gridDim;

namespace spillway::detail::cuda {
alignas(32) inline uint4 block_memory[227 * 64];
}

namespace spillway::test {

class SimulatedGpu {
 public:
  static constexpr int warp = 32;
  static constexpr std::size_t shared_bytes = sizeof(detail::cuda::block_memory);
  static inline SimulatedGpu* running = nullptr;

  /// Each block finds its shared memory filled with rubbish.
  static void launch(dim3 grid, int threads, const std::function<void()>& kernel) {
    SimulatedGpu gpu(threads);
    running = &gpu;
    gridDim = grid;
    blockDim = {static_cast<unsigned>(threads)};
    const auto poison = []() noexcept {
      std::ranges::fill(detail::cuda::block_memory, uint4{~0U, ~0U, ~0U, ~0U});
    };
    std::barrier next_block(threads, poison);
    std::vector<std::jthread> all;
    all.reserve(threads);
    for (unsigned thread = 0; thread < blockDim.x; ++thread) {
      all.emplace_back([&, thread] {
        threadIdx = {thread, 0};
        for (unsigned block = 0; block < grid.x * grid.y; ++block) {
          next_block.arrive_and_wait();
          blockIdx = {block % grid.x, block / grid.x};
          kernel();
        }
      });
    }
    all.clear();
    running = nullptr;
  }

  void sync_block() { block_.arrive_and_wait(); }
  void sync_warp() { warps_[threadIdx.x / warp].arrive_and_wait(); }

  bool any_in_block(bool vote) {
    if (vote) votes_ = true;
    sync_block();
    const bool any = votes_;
    sync_block();
    votes_ = false;
    sync_block();
    return any;
  }

  /// What each lane of this thread's warp has given.
  std::array<std::int64_t, warp> exchange(std::int64_t own) {
    given_[threadIdx.x / warp][threadIdx.x % warp] = own;
    sync_warp();
    const auto all = given_[threadIdx.x / warp];
    sync_warp();
    return all;
  }

 private:
  explicit SimulatedGpu(int threads) : block_(threads), given_(threads / warp) {
    while (warps_.size() < given_.size()) warps_.emplace_back(warp);
  }

  std::atomic<bool> votes_ = false;
  std::barrier<> block_;
  std::deque<std::barrier<>> warps_;
  std::vector<std::array<std::int64_t, warp>> given_;
};

}  // namespace spillway::test

inline void __syncthreads() { spillway::test::SimulatedGpu::running->sync_block(); }
inline void __syncwarp() { spillway::test::SimulatedGpu::running->sync_warp(); }

inline std::int64_t __shfl_sync(unsigned /*lanes*/, std::int64_t value, int lane) {
  return spillway::test::SimulatedGpu::running->exchange(value)[lane];
}
template <class T>
T __shfl_up_sync(unsigned lanes, T value, int by) {
  const int own = static_cast<int>(threadIdx.x % spillway::test::SimulatedGpu::warp);
  const int from = own - by;
  return __shfl_sync(lanes, value,
                     from >= 0 && from < spillway::test::SimulatedGpu::warp ? from : own);
}
template <class T>
T __shfl_down_sync(unsigned lanes, T value, int by) {
  return __shfl_up_sync(lanes, value, -by);
}
inline int __syncthreads_or(int vote) {
  return spillway::test::SimulatedGpu::running->any_in_block(vote != 0) ? 1 : 0;
}
inline int __all_sync(unsigned /*lanes*/, int vote) {
  return std::ranges::count(spillway::test::SimulatedGpu::running->exchange(vote), 0) == 0 ? 1 : 0;
}

// No two lanes are active together, which a GPU is free to choose too.
inline unsigned __activemask() { return 1U << (threadIdx.x % spillway::test::SimulatedGpu::warp); }
inline int __any_sync(unsigned /*active*/, int vote) { return vote; }
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
