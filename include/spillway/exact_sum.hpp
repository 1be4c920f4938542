#pragma once

// The sums of `sum`, for your own kernels. Their bits do not depend on the order of the values.

#include <array>
#include <cstddef>
#include <span>

#include "spillway/detail/kernel/reducers.hpp"

namespace spillway {

/// One thread's part of `Count` sums of doubles. The sums are `words` integers that start as zeros
/// and add up as such, so `accumulators<Word>` can hold them. A thread deposits into the words of
/// its block, or on a CPU into words of its own, and these are then published to the total.
template <int Count>
class ExactSums {
  using One = detail::ExactSum;

 public:
  using Word = detail::Word;
  using Values = std::array<double, Count>;
  static constexpr std::size_t words = Count * One::words();

  /// Touches `block` only if a sum and its value span more than about 100 bits.
  SPILLWAY_HOST_DEVICE void add(const Values& values, Word* block) {
    Values high = high_;
    Values low = low_;
    bool lost = false;
    SPILLWAY_UNROLL
    for (int k = 0; k < Count; ++k)
      lost |= detail::add_exactly(low[k], detail::add_exactly(high[k], values[k])) != 0;
    if (lost) {
      flush(block);
      high = values;
      low = {};
    }
    high_ = high;
    low_ = low;
  }

  /// Once, after the last `add`. On a GPU all the lanes of a warp call it together.
  SPILLWAY_HOST_DEVICE void deposit(Word* block) {
#ifdef __CUDA_ARCH__
    unsigned lane = 0;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
#pragma unroll 1
    for (unsigned turn = 0; turn < 10; ++turn) {
      const unsigned distance = 16U >> turn / 2;
      Values other = turn % 2 == 0 ? high_ : low_;
      for (double& term : other) term = __shfl_down_sync(~0U, term, distance);
      if (lane < distance) add(other, block);
    }
    if (lane > 0) return;
#endif
    flush(block);
  }

  /// Adds word `index` of a block to `total`. It is atomic on a GPU, and needs a lock on a CPU.
  SPILLWAY_HOST_DEVICE static void publish(Word* total, std::size_t index, Word word) {
    if (word != 0) detail::Several<One, Count>::publish(total, index, word);
  }

  /// Adds straight to `total`, from any thread of either device. It is for few values, and has room
  /// for 2^31 calls.
  SPILLWAY_HOST_DEVICE static void add_to_total(const Values& values, Word* total) {
    for (int k = 0; k < Count; ++k, total += One::words()) {
      if (values[k] == 0) continue;
#ifdef __CUDA_ARCH__
      One::spill(values[k], total);
#else
      std::array<Word, One::words()> own{};
      One::spill(values[k], own.data());
      for (std::size_t i = 0; i < own.size(); ++i) {
        if (own[i] != 0) detail::add_atomically(total[i], own[i]);
      }
#endif
    }
  }

  /// The sums, each rounded once to the nearest double.
  [[nodiscard]] static Values values(std::span<const Word> total) {
    return detail::Several<One, Count>::result(total);
  }

 private:
  SPILLWAY_HOST_DEVICE void flush(Word* block) const {
    SPILLWAY_UNROLL
    for (int k = 0; k < Count; ++k) {
      if (high_[k] != 0) One::spill(high_[k], block + k * One::words());
      if (low_[k] != 0) One::spill(low_[k], block + k * One::words());
    }
  }

  Values high_{};
  Values low_{};
};

}  // namespace spillway
