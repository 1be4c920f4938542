#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "bench/patterns/formulas.hpp"
#include "spillway/shape.hpp"

namespace spillway::bench {

/// At least 0 and below 1.
template <class T>
struct Noise {
  std::uint64_t seed;

  template <int N>
  SPILLWAY_HOST_DEVICE T operator()(const Index<N>& cell) const {
    std::uint64_t bits = seed;
    for (int axis = 0; axis < N; ++axis) bits = scrambled(bits + cell[axis]);
    if constexpr (std::is_same_v<T, Particle>) {
      const auto next = [&] {
        return static_cast<float>((bits = scrambled(bits)) >> 40U) * 0x1p-24F;
      };
      return {{next(), next(), next()}, {next(), next(), next()}, {next(), next(), next()}};
    } else {
      constexpr unsigned digits = std::numeric_limits<T>::digits;
      return static_cast<T>(bits >> (64 - digits)) / static_cast<T>(std::uint64_t{1} << digits);
    }
  }
};

}  // namespace spillway::bench
