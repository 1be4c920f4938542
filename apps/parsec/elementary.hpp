#pragma once

// The devices' own exp and log differ in their last bits, so these are made of what they agree on.

#include <cmath>
#include <cstdint>
#include <cstring>
#include <numbers>

#include "spillway/kernel.hpp"

namespace spillway::parsec {

template <class To, class From>
SPILLWAY_HOST_DEVICE To bits_as(From from) {
  To to;
  std::memcpy(&to, &from, sizeof(to));
  return to;
}

template <class Real, class... Higher>
SPILLWAY_HOST_DEVICE Real polynomial(Real x, Real constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return constant;
  } else {
    return std::fma(polynomial(x, higher...), x, constant);
  }
}

// ln 2 in two parts, of which the first is short enough for exact multiples.
inline constexpr float ln2_high = 355.F / 512;
inline constexpr float ln2_low = -2.12194440e-4F;

/// For x up to 87. Below -87 it stays at e^-87.
SPILLWAY_HOST_DEVICE inline float exponential(float x) {
  x = x > -87 ? x : -87;
  constexpr float rounder = 0x1.8p23F;
  const float shifted = std::fma(x, 1.44269504F, rounder);  // NOLINT(modernize-use-std-numbers)
  const float twos = shifted - rounder;
  const float rest = std::fma(twos, -ln2_low, std::fma(twos, -ln2_high, x));
  const float series =
      polynomial(rest, 1.F, 1.F, 1.F / 2, 1.F / 6, 1.F / 24, 1.F / 120, 1.F / 720, 1.F / 5040);
  return bits_as<float>(bits_as<std::uint32_t>(series) + (bits_as<std::uint32_t>(shifted) << 23U));
}

/// ln(a / b), as 2 atanh((a - b) / (a + b)) once a power of two has brought b near a.
SPILLWAY_HOST_DEVICE inline float log_of_ratio(float a, float b) {
  const std::int32_t twos = (bits_as<std::int32_t>(a) - bits_as<std::int32_t>(b) + (1 << 22)) >> 23;
  b = bits_as<float>(bits_as<std::int32_t>(b) + twos * (1 << 23));
  const float z = (a - b) / (a + b);
  const float rest = z * polynomial(z * z, 2.F, 2.F / 3, 2.F / 5, 2.F / 7, 2.F / 9);
  return std::fma(static_cast<float>(twos), ln2_high,
                  std::fma(static_cast<float>(twos), ln2_low, rest));
}

/// For x within 700 of 0. The error is under 1e-15 for x within 10.
SPILLWAY_HOST_DEVICE inline double exponential(double x) {
  constexpr double rounder = 0x1.8p52;
  const double shifted = std::fma(x, std::numbers::log2e, rounder);
  const double rest = std::fma(shifted - rounder, -std::numbers::ln2, x);
  const double series =
      polynomial(rest, 1.0, 1.0, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040,
                 1.0 / 40320, 1.0 / 362880, 1.0 / 3628800, 1.0 / 39916800, 1.0 / 479001600);
  return bits_as<double>(bits_as<std::uint64_t>(series) + (bits_as<std::uint64_t>(shifted) << 52U));
}

/// Of a positive, normal number.
SPILLWAY_HOST_DEVICE inline double logarithm(double x) {
  const std::int64_t twos =
      (bits_as<std::int64_t>(x) - bits_as<std::int64_t>(std::numbers::sqrt2 / 2)) >> 52;
  x = bits_as<double>(bits_as<std::int64_t>(x) - twos * (std::int64_t{1} << 52));
  const double z = (x - 1) / (x + 1);
  const double rest = z * polynomial(z * z, 2.0, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11,
                                     2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19);
  return std::fma(static_cast<double>(static_cast<int>(twos)), std::numbers::ln2, rest);
}

}  // namespace spillway::parsec
