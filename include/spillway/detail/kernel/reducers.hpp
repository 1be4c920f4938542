#pragma once

// Each reducer turns values into words that combine exactly, so that no result depends on the order
// of the cells. A thread gathers into its `Local`, and deposits into words that a block shares.

#include "spillway/detail/kernel/geometry.hpp"

namespace spillway {

/// What the kernel of `select` returns.
template <class T>
struct Choice {
  bool chosen = false;
  T value{};
};

}  // namespace spillway

namespace spillway::detail {

template <Combine How>
SPILLWAY_HOST_DEVICE void deposit(Word& word, Word value) {
#ifdef __CUDA_ARCH__
  How == Combine::max ? atomicMax(&word, value) : atomicAdd(&word, value);
#else
  if constexpr (How == Combine::max) {
    word = word > value ? word : value;
  } else {
    word += value;
  }
#endif
}

template <class To, class From>
SPILLWAY_HOST_DEVICE To same_bits(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(static_cast<void*>(&to), &from, sizeof(To));
  return to;
}

/// Adds `value` to `sum`, and returns the rounding error (Knuth's two-sum).
SPILLWAY_HOST_DEVICE inline double add_exactly(double& sum, double value) {
  const double before = sum;
  sum += value;
  const double part = sum - before;
  return (before - (sum - part)) + (value - part);
}

/// What most reducers do with a block's word when the block ends.
template <Combine How>
struct Combining {
  static constexpr Combine combine = How;
  SPILLWAY_HOST_DEVICE static void publish(Word* total, std::size_t index, Word value) {
    deposit<How>(total[index], value);
  }
};

/// The exact sum of doubles, as a fixed-point number that spans their whole range (a Kulisch
/// accumulator): word `i` is a signed count of 2^(32 i - 1074). Most values never get there,
/// because a few error-free additions in registers absorb them first.
struct ExactSum {
  static constexpr Combine combine = Combine::add;
  static constexpr std::size_t digits = 68;
  static constexpr std::size_t nans = digits;
  static constexpr std::size_t positive_infinities = digits + 1;
  static constexpr std::size_t negative_infinities = digits + 2;
  static constexpr Word digit_mask = 0xFFFFFFFF;

  struct Local {
    double terms[3] = {};
  };

  SPILLWAY_HOST_DEVICE static constexpr std::size_t words() { return digits + 3; }

  /// 2^60 such values cannot overflow a term. NaN is not one.
  SPILLWAY_HOST_DEVICE static bool is_moderate(double value) {
    return value < 0x1p960 && value > -0x1p960;
  }

  SPILLWAY_HOST_DEVICE static void add(Local& local, double value, Word* shared) {
    if (is_moderate(value)) {
      SPILLWAY_UNROLL
      for (double& term : local.terms) value = add_exactly(term, value);
      if (value == 0) return;
    }
    spill(value, shared);
  }

  SPILLWAY_HOST_DEVICE static void merge(Local& local, const Local& other, Word* shared) {
    for (const double term : other.terms) add(local, term, shared);
  }

  SPILLWAY_HOST_DEVICE static void flush(const Local& local, Word* shared) {
    for (const double term : local.terms) {
      if (term != 0) spill(term, shared);
    }
  }

  /// Carries as it adds, so that the total's words have room for 2^30 blocks.
  SPILLWAY_HOST_DEVICE static void publish(Word* total, std::size_t index, Word value) {
    if (index + 1 < digits) {
      deposit<combine>(total[index + 1], static_cast<Word>(static_cast<std::int64_t>(value) >> 32));
      value &= digit_mask;
    }
    deposit<combine>(total[index], value);
  }

  [[gnu::noinline]] SPILLWAY_HOST_DEVICE static void clear(Word* number) {
    for (std::size_t i = 0; i < words(); ++i) number[i] = 0;
  }

  /// Unless the number is `Shared`, it is the calling thread's own.
  template <bool Shared = true>
  [[gnu::noinline]] SPILLWAY_HOST_DEVICE static void spill(double value, Word* number) {
    const auto add_to = [number](std::size_t index, Word part) {
      Shared ? deposit<combine>(number[index], part) : static_cast<void>(number[index] += part);
    };
    const auto bits = same_bits<Word>(value);
    const bool negative = (bits >> 63U) != 0;
    const auto exponent = static_cast<unsigned>((bits >> 52U) & 0x7FFU);
    Word mantissa = bits & ((Word{1} << 52U) - 1);
    if (exponent == 0x7FF) {
      const std::size_t infinities = negative ? negative_infinities : positive_infinities;
      return add_to(mantissa != 0 ? nans : infinities, 1);
    }
    if (exponent != 0) mantissa |= Word{1} << 52U;
    const unsigned lowest_bit = exponent != 0 ? exponent - 1 : 0;
    const Word upper = mantissa >> (32 - lowest_bit % 32);
    const Word parts[3] = {(mantissa << (lowest_bit % 32)) & digit_mask, upper & digit_mask,
                           upper >> 32U};
    for (unsigned k = 0; k < 3; ++k) add_to(lowest_bit / 32 + k, negative ? -parts[k] : parts[k]);
  }

  /// Leaves 32 bits in each digit but the last, which keeps the sign.
  SPILLWAY_HOST_DEVICE static void carry(Word* number) {
    for (std::size_t i = 0; i + 1 < digits; ++i) {
      number[i + 1] += static_cast<Word>(static_cast<std::int64_t>(number[i]) >> 32);
      number[i] &= digit_mask;
    }
  }

  /// The nearest double. It spoils `number`.
  [[gnu::noinline]] SPILLWAY_HOST_DEVICE static double rounded(Word* number) {
    using Limits = std::numeric_limits<double>;
    const bool up = number[positive_infinities] != 0;
    const bool down = number[negative_infinities] != 0;
    if (number[nans] != 0 || (up && down)) return Limits::quiet_NaN();
    if (up || down) return up ? Limits::infinity() : -Limits::infinity();
    carry(number);
    const bool negative = static_cast<std::int64_t>(number[digits - 1]) < 0;
    for (std::size_t i = 0; negative && i < digits; ++i) number[i] = -number[i];
    if (negative) carry(number);

    int top = digits - 1;
    while (top > 1 && number[top] == 0) --top;
    // The leading 64 bits, of which the last also stands for all that follow.
    Word leading = number[top] << 32U | number[top - 1];
    int exponent = 32 * (top - 1) - 1074;
    Word rest = top > 1 ? number[top - 2] << 32U : 0;
    for (; rest != 0 && leading >> 63U == 0; rest <<= 1U, --exponent) {
      leading = 2 * leading + (rest >> 63U);
    }
    for (int i = 0; i < top - 2; ++i) rest |= number[i];
    for (; rest != 0 && leading >> 63U == 0; --exponent) leading *= 2;
    const auto power = [](int of) {
      return same_bits<double>(static_cast<Word>(of + 1023) << 52U);
    };
    const double size = static_cast<double>(leading | (rest != 0 ? 1 : 0)) * power(exponent / 2) *
                        power(exponent - exponent / 2);
    return negative ? -size : size;
  }

  /// The sum, rounded once to the nearest double.
  static double result(std::span<const Word> words);
};

/// For reducers whose whole state is one word.
template <Combine How>
struct OneWord : Combining<How> {
  using Local = Word;

  SPILLWAY_HOST_DEVICE static constexpr std::size_t words() { return 1; }
  SPILLWAY_HOST_DEVICE static void merge(Word& local, Word other, Word* /*shared*/) {
    if constexpr (How == Combine::max) {
      local = local > other ? local : other;
    } else {
      local += other;
    }
  }
  // NOLINTNEXTLINE(readability-non-const-parameter): deposit writes it.
  SPILLWAY_HOST_DEVICE static void flush(Word local, Word* shared) { deposit<How>(*shared, local); }
};

template <class T>
struct IntegerSum : OneWord<Combine::add> {
  using Result = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;

  SPILLWAY_HOST_DEVICE static void add(Word& local, T value, Word* /*shared*/) {
    local += static_cast<Word>(static_cast<Result>(value));
  }
  SPILLWAY_HOST_DEVICE static Result result(std::span<const Word> words) {
    return static_cast<Result>(words[0]);
  }
};

/// The largest or smallest value, through keys that sort as the values do. NaN beats everything,
/// and -0 is less than +0.
template <class T, bool Largest>
struct Extreme : OneWord<Combine::max> {
  static constexpr Word sign = Word{1} << 63U;
  static constexpr Word flip = Largest ? 0 : ~Word{0};

  SPILLWAY_HOST_DEVICE static Word key(T value) {
    if constexpr (std::is_floating_point_v<T>) {
      if (value != value) return ~Word{0};  // NOLINT(misc-redundant-expression)
      const auto bits = same_bits<Word>(static_cast<double>(value));
      return ((bits & sign) != 0 ? ~bits : bits | sign) ^ flip;
    } else if constexpr (std::is_signed_v<T>) {
      return static_cast<Word>(static_cast<std::int64_t>(value)) ^ sign ^ flip;
    } else {
      return static_cast<Word>(value) ^ flip;
    }
  }

  SPILLWAY_HOST_DEVICE static void add(Word& local, T value, Word* shared) {
    merge(local, key(value), shared);
  }

  SPILLWAY_HOST_DEVICE static T result(std::span<const Word> words) {
    using Limits = std::numeric_limits<T>;
    const Word sorted = words[0] ^ flip;
    if constexpr (std::is_floating_point_v<T>) {
      if (words[0] == 0) return Largest ? -Limits::infinity() : Limits::infinity();
      if (words[0] == ~Word{0}) return Limits::quiet_NaN();
      return static_cast<T>(same_bits<double>((sorted & sign) != 0 ? sorted ^ sign : ~sorted));
    } else {
      if (words[0] == 0) return Largest ? Limits::lowest() : Limits::max();
      return static_cast<T>(std::is_signed_v<T> ? sorted ^ sign : sorted);
    }
  }
};

/// One reduction for each of the values in a `std::array`.
template <class Reducer, std::size_t Count>
struct Several {
  static constexpr Combine combine = Reducer::combine;
  static constexpr std::size_t each = Reducer::words();

  struct Local {
    typename Reducer::Local parts[Count] = {};
  };

  SPILLWAY_HOST_DEVICE static constexpr std::size_t words() { return Count * each; }

  template <class T>
  SPILLWAY_HOST_DEVICE static void add(Local& local, const std::array<T, Count>& values,
                                       Word* shared) {
    SPILLWAY_UNROLL
    for (std::size_t k = 0; k < Count; ++k)
      Reducer::add(local.parts[k], values[k], shared + k * each);
  }
  SPILLWAY_HOST_DEVICE static void merge(Local& local, const Local& other, Word* shared) {
    SPILLWAY_UNROLL
    for (std::size_t k = 0; k < Count; ++k) {
      Reducer::merge(local.parts[k], other.parts[k], shared + k * each);
    }
  }
  SPILLWAY_HOST_DEVICE static void flush(const Local& local, Word* shared) {
    SPILLWAY_UNROLL
    for (std::size_t k = 0; k < Count; ++k) Reducer::flush(local.parts[k], shared + k * each);
  }
  SPILLWAY_HOST_DEVICE static void publish(Word* total, std::size_t index, Word value) {
    Reducer::publish(total + index / each * each, index % each, value);
  }

  static auto result(std::span<const Word> words) {
    std::array<decltype(Reducer::result(words)), Count> results{};
    for (std::size_t k = 0; k < Count; ++k)
      results[k] = Reducer::result(words.subspan(k * each, each));
    return results;
  }
};

/// Counts bin numbers. A thread holds back a run of equal ones, so flat data does not collide.
struct Counter : Combining<Combine::add> {
  std::size_t bins;

  struct Local {
    Word bin = 0;
    Word run = 0;
  };

  [[nodiscard]] SPILLWAY_HOST_DEVICE std::size_t words() const { return bins; }

  SPILLWAY_HOST_DEVICE void add(Local& local, std::int64_t bin, Word* shared) const {
    // NOLINTNEXTLINE(modernize-use-integer-sign-comparison): a negative bin is to wrap.
    if (static_cast<Word>(bin) < bins) merge(local, {static_cast<Word>(bin), 1}, shared);
  }
  SPILLWAY_HOST_DEVICE static void merge(Local& local, const Local& other, Word* shared) {
    if (other.bin == local.bin) {
      local.run += other.run;
    } else {
      flush(local, shared);
      local = other;
    }
  }
  SPILLWAY_HOST_DEVICE static void flush(const Local& local, Word* shared) {
    if (local.run != 0) deposit<combine>(shared[local.bin], local.run);
  }
};

/// Adds to memory that all of a device's threads share, and returns what was there.
template <class T>
SPILLWAY_HOST_DEVICE T add_atomically(T& total, T value) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) == sizeof(Word)) {
    return static_cast<T>(atomicAdd(reinterpret_cast<Word*>(&total), static_cast<Word>(value)));
  } else {
    return atomicAdd(&total, value);
  }
#else
  return __atomic_fetch_add(&total, value, __ATOMIC_RELAXED);
#endif
}

/// Lists values. It has no words of a block's own, so `shared` is the total.
template <class T>
struct Appender : Combining<Combine::append> {
  static constexpr std::size_t each = (sizeof(T) - 1) / sizeof(Word) + 1;
  std::size_t most;

  using Local = Word;

  [[nodiscard]] SPILLWAY_HOST_DEVICE std::size_t words() const { return 1 + most * each; }

  SPILLWAY_HOST_DEVICE void add(Word& /*local*/, const Choice<T>& choice, Word* shared) const {
    if (!choice.chosen) return;
    const Word at = add_atomically(*shared, Word{each});
    if (at < most * each) std::memcpy(shared + 1 + at, &choice.value, sizeof(T));
  }
  SPILLWAY_HOST_DEVICE static void merge(Word& /*local*/, Word /*other*/, Word* /*shared*/) {}
  SPILLWAY_HOST_DEVICE static void flush(Word /*local*/, Word* /*shared*/) {}
};

/// A kernel that hands what `Kernel` returns to a reducer.
template <class Reducer, class Kernel>
struct Feeding {
  const Reducer& reducer;
  const Kernel& kernel;
  typename Reducer::Local& local;
  Word* shared;

  SPILLWAY_ANY_CALLEE
  template <class... Arguments>
  SPILLWAY_HOST_DEVICE void operator()(Arguments&&... arguments) const {
    reducer.add(local, kernel(std::forward<Arguments>(arguments)...), shared);
  }
};

}  // namespace spillway::detail
