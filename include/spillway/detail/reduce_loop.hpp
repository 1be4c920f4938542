#pragma once

// Feeds what a kernel returns for each cell to a reducer, on either device.

#include <algorithm>
#include <mutex>
#include <vector>

#include "spillway/detail/cpu_loop.hpp"
#include "spillway/detail/cuda_loop.hpp"
#include "spillway/detail/reducers.hpp"

namespace spillway::detail {

template <class Reducer, class Kernel>
struct Feeding {
  const Reducer& reducer;
  const Kernel& kernel;
  typename Reducer::Local& local;
  Word* shared;

  SPILLWAY_ANY_CALLEE
  template <class... Arguments>
  SPILLWAY_HOST_DEVICE void operator()(const Arguments&... arguments) const {
    reducer.add(local, kernel(arguments...), shared);
  }
};

namespace cpu {

template <int N, class Reducer, class Kernel, class... Operands>
void reduce_cells(const Piece& piece, ThreadPool& threads, const Reducer& reducer,
                  const Kernel& kernel, const Operands&... operands) {
  const Parts parts(piece.geometry.box, thread_count(threads));
  std::mutex mutex;
  parallel_for(threads, parts.size(), [&](std::int64_t part) {
    std::vector<Word> shared(reducer.words());
    typename Reducer::Local local{};
    run_part<N, false>(parts[part], piece.geometry,
                       Feeding<Reducer, Kernel>{reducer, kernel, local, shared.data()},
                       operands...);
    reducer.flush(local, shared.data());
    const std::scoped_lock lock(mutex);
    for (std::size_t i = 0; i < shared.size(); ++i) reducer.publish(piece.words, i, shared[i]);
  });
}

}  // namespace cpu

#if SPILLWAY_CUDA_SOURCE
namespace cuda {

/// A reducer with more words than this deposits straight into the total.
inline constexpr std::size_t most_shared_words = 4096;

template <class Local>
__device__ Local from_lane_above(const Local& local, unsigned distance) {
  Word words[sizeof(Local) / sizeof(Word)];
  std::memcpy(words, &local, sizeof(Local));
  for (Word& word : words) word = __shfl_down_sync(0xFFFFFFFFU, word, distance);
  return same_bits<Local>(words);
}

template <int N, class Reducer, class Kernel, class... Operands>
__global__ void __launch_bounds__(block_threads)
    reduce_kernel(const __grid_constant__ Geometry geometry, const __grid_constant__ Tiling tiling,
                  Word* total, const Reducer reducer, const __grid_constant__ Kernel kernel,
                  const __grid_constant__ Operands... operands) {
  extern __shared__ Word block_words[];
  const unsigned thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  const std::size_t words = reducer.words() <= most_shared_words ? reducer.words() : 0;
  Word* const shared = words > 0 ? block_words : total;
  for (std::size_t i = thread; i < words; i += block_threads) block_words[i] = 0;
  __syncthreads();

  typename Reducer::Local local{};
  const Feeding<Reducer, Kernel> feed{reducer, kernel, local, shared};
  for (unsigned block = blockIdx.x; block < tiling.size(); block += gridDim.x) {
    run_block<N>(block, geometry, tiling, feed, operands...);
  }
#pragma unroll 1
  for (unsigned distance = 16; distance > 0; distance /= 2) {
    const auto other = from_lane_above(local, distance);
    if (thread % 32 < distance) reducer.merge(local, other, shared);
  }
  if (thread % 32 == 0) reducer.flush(local, shared);
  __syncthreads();
  for (std::size_t i = thread; i < words; i += block_threads) {
    if (block_words[i] != 0) reducer.publish(total, i, block_words[i]);
  }
}

template <int N, class Reducer, class Kernel, class... Operands>
void reduce_cells(const Piece& piece, const Processor& processor, const Reducer& reducer,
                  const Kernel& kernel, const Operands&... operands) {
  const Tiling tiling =
      make_tiling(piece.geometry.box, N, depth_for<Operands...>, processor.multiprocessors);
  const unsigned blocks = std::min(tiling.size(), 16U * processor.multiprocessors);
  const std::size_t bytes =
      reducer.words() <= most_shared_words ? reducer.words() * sizeof(Word) : 0;
  reduce_kernel<N, Reducer, Kernel, Operands...>
      <<<blocks, tiling.block(), bytes, processor.stream>>>(piece.geometry, tiling, piece.words,
                                                            reducer, kernel, operands...);
}

}  // namespace cuda
#endif

}  // namespace spillway::detail
