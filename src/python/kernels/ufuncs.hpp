#pragma once

// NumPy's functions of real numbers, where C++ has no equal or leaves the result undefined. None
// traps, since kernels also run on cells whose results are thrown away.

#ifndef __CUDACC_RTC__
#include <math.h>  // NOLINT(modernize-deprecated-headers): NVRTC has the same global overloads.
#endif

#include "spillway/detail/kernel/std.hpp"
#include "spillway/kernel.hpp"

namespace spillway::detail::jit::np {

template <class T>
concept Real = std::is_floating_point_v<T>;
template <class T>
concept Whole = std::is_integral_v<T>;
template <class T>
concept Number = Real<T> || Whole<T>;

/// Arithmetic in this type wraps around.
template <class T>
using Wrapping =
    std::conditional_t<Real<T>, T,
                       std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>>;

template <Number T>
constexpr bool is_negative(T a) {
  if constexpr (std::is_signed_v<T>) return a < 0;
  return false;
}

/// A float beyond the range of an integer gives what it does in NumPy on x86-64.
template <Number To, Number From>
constexpr To cast(From a) {
  if constexpr (Real<From> && Whole<To> && !std::is_same_v<To, bool>) {
    using Via = std::conditional_t<sizeof(To) < 4 || std::is_same_v<To, std::int32_t>, std::int32_t,
                                   std::int64_t>;
    constexpr Via lowest = std::numeric_limits<Via>::min();
    constexpr From limit = -static_cast<From>(lowest);
    if (sizeof(To) == 8 && std::is_unsigned_v<To> && a >= limit && a < 2 * limit)
      return static_cast<To>(a);
    return static_cast<To>(a >= -limit && a < limit ? static_cast<Via>(a) : lowest);
  } else {
    return static_cast<To>(a);
  }
}

template <Number T>
constexpr T add(T a, T b) {
  return static_cast<T>(Wrapping<T>(a) + Wrapping<T>(b));
}
template <Number T>
constexpr T subtract(T a, T b) {
  return static_cast<T>(Wrapping<T>(a) - Wrapping<T>(b));
}
template <Number T>
constexpr T multiply(T a, T b) {
  return static_cast<T>(Wrapping<T>(a) * Wrapping<T>(b));
}
template <Real T>
constexpr T divide(T a, T b) {
  return a / b;
}
template <Number T>
constexpr T negative(T a) {
  return static_cast<T>(-Wrapping<T>(a));
}

template <Number T>
T absolute(T a) {
  if constexpr (Real<T>) return fabs(a);
  return is_negative(a) ? negative(a) : a;
}

template <Number T>
constexpr T sign(T a) {
  if (a > 0) return 1;
  if (a == 0) return 0;
  return is_negative(a) ? static_cast<T>(-1) : a;
}

template <Number T>
constexpr bool isnan(T a) {
  return a != a;  // NOLINT(misc-redundant-expression)
}
template <Number T>
bool isinf(T a) {
  return Real<T> && absolute(a) == std::numeric_limits<T>::infinity();
}
template <Number T>
bool isfinite(T a) {
  return !np::isnan(a) && !np::isinf(a);
}

// NumPy compares a signed with an unsigned 64-bit integer by their values.
template <Number A, Number B>
constexpr bool equal(A a, B b) {
  return a == static_cast<A>(b) && (std::is_same_v<A, B> || is_negative(a) == is_negative(b));
}
template <Number A, Number B>
constexpr bool less(A a, B b) {
  if constexpr (std::is_same_v<A, B>) return a < b;
  if (is_negative(a) != is_negative(b)) return is_negative(a);
  return Wrapping<A>(a) < Wrapping<A>(b);
}
template <Number A, Number B>
constexpr bool less_equal(A a, B b) {
  if constexpr (Real<A>) return a <= b;
  return !less(b, a);
}

template <Number T>
constexpr T maximum(T a, T b) {
  return a > b || np::isnan(a) ? a : b;
}
template <Number T>
constexpr T minimum(T a, T b) {
  return a < b || np::isnan(a) ? a : b;
}

template <Number T>
constexpr void order(T& low, T& high) {
  const T least = minimum(low, high);
  high = maximum(low, high);
  low = least;
}

template <Number T>
T fmod(T a, T b) {
  if constexpr (Real<T>) {
    return ::fmod(a, b);
  } else {
    return b == 0 || (std::is_signed_v<T> && b == static_cast<T>(-1)) ? 0 : a % b;
  }
}

template <Number T>
T remainder(T a, T b) {
  const T rest = np::fmod(a, b);
  if constexpr (Real<T>) {
    if (rest == 0) return copysign(T{0}, b);
  }
  return rest != 0 && is_negative(rest) != is_negative(b) ? add(rest, b) : rest;
}

template <Number T>
T floor_divide(T a, T b) {
  if (b == 0) return Real<T> ? a / b : 0;
  const T rest = np::fmod(a, b);
  const T borrowed = rest != 0 && is_negative(rest) != is_negative(b) ? 1 : 0;
  if constexpr (Real<T>) {
    const T quotient = (a - rest) / b - borrowed;
    if (quotient == 0) return copysign(T{0}, a / b);
    return quotient - floor(quotient) > T{0.5} ? floor(quotient) + 1 : floor(quotient);
  } else {
    return std::is_signed_v<T> && b == static_cast<T>(-1) ? negative(a) : a / b - borrowed;
  }
}

template <Number T>
T power(T a, T b) {
  if constexpr (Real<T>) {
    return pow(a, b);
  } else {
    T result = 1;
    for (; b > 0; b /= 2, a = multiply(a, a)) {
      if (b % 2 != 0) result = multiply(result, a);
    }
    return result;
  }
}

template <Whole T>
constexpr T left_shift(T a, T b) {
  return Wrapping<T>(b) < 8 * sizeof(T) ? static_cast<T>(Wrapping<T>(a) << b) : 0;
}
template <Whole T>
constexpr T right_shift(T a, T b) {
  if (Wrapping<T>(b) < 8 * sizeof(T)) return static_cast<T>(a >> b);
  return is_negative(a) ? static_cast<T>(-1) : 0;
}

template <Real T>
T logaddexp(T a, T b) {
  if (a == b) return a + log(T{2});
  return maximum(a, b) + log1p(exp(-fabs(a - b)));
}

/// The bin of `value` among ascending `edges`, or -1. The last bin holds both of its edges.
template <Number T>
std::int64_t bin_of(T value, std::span<const T> edges) {
  const auto bins = static_cast<int>(edges.size()) - 1;
  if (!(value >= edges[0] && value <= edges[bins])) return -1;
  // Equal bins need only the guess.
  const auto part = [&](T edge) { return static_cast<float>(subtract(edge, edges[0])); };
  const float guess = part(value) / part(edges[bins]) * static_cast<float>(bins);
  int low = guess >= 0 && guess < static_cast<float>(bins) ? static_cast<int>(guess) : 0;
  if (value >= edges[low] && value < edges[low + 1]) return low;
  low = 0;
  for (int high = bins; high - low > 1;) {
    const int middle = (low + high) / 2;
    (value >= edges[middle] ? low : high) = middle;
  }
  return low;
}

}  // namespace spillway::detail::jit::np
