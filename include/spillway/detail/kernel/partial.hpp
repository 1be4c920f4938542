#pragma once

// One thread's part in one cell of a reduction along axes.

#include "spillway/detail/kernel/reducers.hpp"

namespace spillway::detail {

/// Where the results of a piece go: to their cells, or else to each cell's words in `totals`.
template <class Result>
struct AxisResults {
  Result* cells;
  Word* totals;
  Index3 stride;  ///< In results, for each axis of the launch. It is 0 on those that are reduced.
};

/// `room` has `Reducer::words()` of the thread's own, and is seldom touched.
template <class Reducer>
struct Partial {
  Word local = 0;

  SPILLWAY_HOST_DEVICE void add(auto value, Word* /*room*/) { Reducer::add(local, value, nullptr); }

  template <class T, int Count>
  SPILLWAY_HOST_DEVICE void add_all(const T (&values)[Count], Word* room) {
#if __CUDA_ARCH__ >= 800
    if constexpr (std::is_same_v<T, float>) {
      // These instructions order NaNs and zeros as the keys do.
      float best = values[0];
      SPILLWAY_UNROLL
      for (const float value : values) {
        if constexpr (Reducer::flip == 0) {
          asm("max.NaN.f32 %0, %0, %1;" : "+f"(best) : "f"(value));
        } else {
          asm("min.NaN.f32 %0, %0, %1;" : "+f"(best) : "f"(value));
        }
      }
      add(best, room);
    } else
#endif
    {
      SPILLWAY_UNROLL
      for (const T value : values) add(value, room);
    }
  }

  SPILLWAY_HOST_DEVICE void merge(Word other, Word* /*room*/) {
    Reducer::merge(local, other, nullptr);
  }
  SPILLWAY_HOST_DEVICE void publish(Word* total, Word* /*room*/) const {
    Reducer::flush(local, total);
  }
  SPILLWAY_HOST_DEVICE auto result(Word* /*room*/) const { return Reducer::result({&local, 1}); }
};

template <>
struct Partial<ExactSum> {
  ExactSum::Local local;
  bool spilled = false;  ///< The room holds a part of the sum.

  SPILLWAY_HOST_DEVICE void use(Word* room) {
    if (!spilled) ExactSum::clear(room);
    spilled = true;
  }

  SPILLWAY_HOST_DEVICE void add(double value, Word* room) {
    if (ExactSum::is_moderate(value)) {
      SPILLWAY_UNROLL
      for (double& term : local.terms) {
        value = add_exactly(term, value);
        if (value == 0) return;
      }
    }
    use(room);
    ExactSum::spill<false>(value, room);
  }

  /// A double holds the sum of 16 floats whose exponents differ by at most 25.
  template <class T, int Count>
  SPILLWAY_HOST_DEVICE void add_all(const T (&values)[Count], Word* room) {
    if constexpr (std::is_same_v<T, float> && Count <= 16) {
      std::uint32_t most = 0;
      std::uint32_t least = ~0U;  // Less one, so that zeros do not count.
      double sum = 0;
      SPILLWAY_UNROLL
      for (const float value : values) {
        const std::uint32_t size = same_bits<std::uint32_t>(value) << 1U;
        most = most_of(most, size);
        least = least_of(least, size - 1);
        sum += value;
      }
      if (most >> 24U <= (least >> 24U) + 25) return add(sum, room);
    }
    SPILLWAY_UNROLL
    for (const T value : values) add(value, room);
  }

  SPILLWAY_HOST_DEVICE void merge(const ExactSum::Local& other, Word* room) {
    for (const double term : other.terms) add(term, room);
  }

  SPILLWAY_HOST_DEVICE void publish(Word* total, const Word* room) const {
    ExactSum::flush(local, total);
    for (std::size_t i = 0; spilled && i < ExactSum::words(); ++i) {
      if (room[i] != 0) ExactSum::publish(total, i, room[i]);
    }
  }

  SPILLWAY_HOST_DEVICE double result(Word* room) const {
    if (spilled) {
      for (const double term : local.terms) ExactSum::spill<false>(term, room);
      return ExactSum::rounded(room);
    }
    // Three terms are rounded once if the two errors are added with rounding to odd (Boldo and
    // Melquiond, 2008).
    double high = local.terms[0];
    double low = local.terms[1];
    const double least = add_exactly(low, local.terms[2]);
    low = add_exactly(high, low);
    const double lost = add_exactly(low, least);
    auto bits = same_bits<Word>(low);
    if (lost != 0 && bits % 2 == 0) (lost > 0) == (low > 0) ? ++bits : --bits;
    return high + same_bits<double>(bits);
  }
};

template <class Reducer>
using PartialResult = decltype(Partial<Reducer>().result(nullptr));

}  // namespace spillway::detail
