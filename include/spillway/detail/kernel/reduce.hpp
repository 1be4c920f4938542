#pragma once

// Reductions on a GPU: threads gather in registers, warps merge, and blocks add to the total.

#include "spillway/detail/kernel/cells.hpp"
#include "spillway/detail/kernel/reducers.hpp"

namespace spillway::detail::cuda {

/// A reducer with more words than this deposits straight into the total.
inline constexpr std::size_t most_shared_words = 4096;

template <class Reducer>
__host__ __device__ std::size_t shared_words(const Reducer& reducer) {
  if (Reducer::combine == Combine::append) return 0;
  return reducer.words() <= most_shared_words ? reducer.words() : 0;
}

template <class Local>
__device__ Local from_lane_above(const Local& local, unsigned distance) {
  Word words[sizeof(Local) / sizeof(Word)];  // NOLINT(bugprone-sizeof-expression)
  std::memcpy(words, &local, sizeof(Local));
  for (Word& word : words) word = __shfl_down_sync(whole_warp, word, distance);
  return same_bits<Local>(words);
}

template <bool StagesTables, class Driver, class Reducer, class Kernel, class Operands>
__global__ void __launch_bounds__(Driver::threads)
    reduce_kernel(const __grid_constant__ Driver driver, Word* total, const Reducer reducer,
                  const __grid_constant__ Kernel kernel, const __grid_constant__ Operands operands,
                  const BlockLog log) {
  log.begin([&] { return driver.has_work(); });
  auto* const block_words = reinterpret_cast<Word*>(shared_memory() + Driver::shared_bytes);
  const std::size_t words = shared_words(reducer);
  Word* const shared = words > 0 ? block_words : total;
  for (std::size_t i = threadIdx.x; i < words; i += Driver::threads) block_words[i] = 0;
  __syncthreads();

  typename Reducer::Local local{};
  drive<true, StagesTables>(driver, Feeding<Reducer, Kernel>{reducer, kernel, local, shared},
                            operands);
#pragma unroll 1
  for (unsigned distance = warp_threads / 2; distance > 0; distance /= 2) {
    const auto other = from_lane_above(local, distance);
    if (threadIdx.x % warp_threads < distance) reducer.merge(local, other, shared);
  }
  if (threadIdx.x % warp_threads == 0) reducer.flush(local, shared);
  __syncthreads();
  for (std::size_t i = threadIdx.x; i < words; i += Driver::threads) {
    if (block_words[i] != 0) reducer.publish(total, i, block_words[i]);
  }
  log.end();
}

template <bool StagesTables, class Driver, class Reducer, class Kernel, class Operands>
struct ReduceEntry {
  static constexpr auto function = &reduce_kernel<StagesTables, Driver, Reducer, Kernel, Operands>;
};

}  // namespace spillway::detail::cuda
