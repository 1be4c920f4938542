#pragma once

// Monte Carlo trials of swaptions under a Heath-Jarrow-Morton model of three factors.

#include <array>
#include <cstdint>

#include "spillway/array.hpp"
#include "spillway/future.hpp"

namespace spillway::parsec {

// Park and Miller's generator.
inline constexpr std::uint32_t modulus = 0x7FFFFFFF;
inline constexpr std::uint32_t multiplier = 16807;
inline constexpr double to_unit = 4.656612875e-10;  ///< PARSEC's, which is not quite 1 / modulus.

constexpr std::uint32_t times(std::uint32_t a, std::uint32_t b) {
  const std::uint64_t product = std::uint64_t{a} * b;
  const auto folded = static_cast<std::uint32_t>((product & modulus) + (product >> 31U));
  return folded >= modulus ? folded - modulus : folded;
}

struct Swaption {
  double years;  ///< The horizon, from 5 to 19.75 in quarters.
  double strike;
  std::uint32_t stream;  ///< The start of its random numbers, above 0 and below the modulus.
};

/// For each trial, the factor that takes a stream from its start to that trial's numbers.
[[nodiscard]] Array<std::uint32_t, 1> jumps_to_trials(Runtime& runtime, std::int64_t trials);

/// The exact sums of the trials' values and of their squares.
[[nodiscard]] Future<std::array<double, 2>> run_trials(const Array<std::uint32_t, 1>& jumps,
                                                       const Swaption& swaption);

}  // namespace spillway::parsec
