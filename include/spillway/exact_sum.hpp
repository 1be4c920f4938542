#pragma once

// The sums of `sum`, for your own kernels. Their bits do not depend on the order of the values.

#include <cstddef>
#include <span>

#include "spillway/detail/kernel/reducers.hpp"

namespace spillway {

/// One thread's part of a sum of doubles. A sum is `words` integers that start as zeros and add up
/// as such, so `accumulators<ExactSum::Word>` can hold it. A thread deposits into the words of its
/// block, or on a CPU into words of its own, and these are then published to the total.
class ExactSum {
 public:
  using Word = detail::Word;
  static constexpr std::size_t words = detail::ExactSum::words();

  /// Seldom touches `block`.
  SPILLWAY_HOST_DEVICE void add(double value, Word* block) {
    detail::ExactSum::add(local_, value, block);
  }

  /// Once, after the last `add`. On a GPU all the lanes of a warp call it together.
  SPILLWAY_HOST_DEVICE void deposit(Word* block) {
#ifdef __CUDA_ARCH__
    unsigned lane = 0;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
#pragma unroll 1
    for (unsigned distance = 16; distance > 0; distance /= 2) {
      detail::ExactSum::Local other = local_;
      for (double& term : other.terms) term = __shfl_down_sync(~0U, term, distance);
      if (lane < distance) detail::ExactSum::merge(local_, other, block);
    }
    if (lane > 0) return;
#endif
    detail::ExactSum::flush(local_, block);
  }

  /// Adds word `index` of a block to `total`. It is atomic on a GPU, and needs a lock on a CPU.
  SPILLWAY_HOST_DEVICE static void publish(Word* total, std::size_t index, Word word) {
    if (word != 0) detail::ExactSum::publish(total, index, word);
  }

  /// The sum, rounded once to the nearest double.
  [[nodiscard]] static double value(std::span<const Word> total) {
    return detail::ExactSum::result(total);
  }

 private:
  detail::ExactSum::Local local_{};
};

}  // namespace spillway
