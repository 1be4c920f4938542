#pragma once

// What the lambdas and the hand-tuned kernels both compute, so that their bits can be compared.

#include <array>
#include <cmath>
#include <cstdint>

#include "spillway/kernel.hpp"

namespace spillway::bench {

SPILLWAY_HOST_DEVICE inline std::uint64_t scrambled(std::uint64_t bits) {
  bits = (bits + 1) * 0x9E3779B97F4A7C15ULL;
  bits = (bits ^ bits >> 29U) * 0xBF58476D1CE4E5B9ULL;
  return bits ^ bits >> 32U;
}

struct Particle {
  float position[3];
  float velocity[3];
  float acceleration[3];
};

SPILLWAY_HOST_DEVICE inline Particle moved(Particle particle) {
  for (int axis = 0; axis < 3; ++axis) {
    particle.velocity[axis] = std::fma(0.01F, particle.acceleration[axis], particle.velocity[axis]);
    particle.position[axis] = std::fma(0.01F, particle.velocity[axis], particle.position[axis]);
  }
  return particle;
}

template <int Count>
using Weights = std::array<float, Count>;

SPILLWAY_ANY_CALLEE
template <class Neighbours>
SPILLWAY_HOST_DEVICE float star_sum(const Weights<5>& weights, const Neighbours& u) {
  float sum = weights[0] * u(0, 0, 0);
  for (int k = 1; k <= 4; ++k) {
    const float around =
        u(k, 0, 0) + u(-k, 0, 0) + u(0, k, 0) + u(0, -k, 0) + u(0, 0, k) + u(0, 0, -k);
    sum = std::fma(weights[k], around, sum);
  }
  return sum;
}

SPILLWAY_ANY_CALLEE
template <class Neighbours>
SPILLWAY_HOST_DEVICE float box_sum(const Weights<27>& weights, const Neighbours& u) {
  float sum = 0;
  for (int z = -1; z <= 1; ++z) {
    for (int y = -1; y <= 1; ++y) {
      for (int x = -1; x <= 1; ++x)
        sum = std::fma(weights[13 + 9 * z + 3 * y + x], u(z, y, x), sum);
    }
  }
  return sum;
}

inline constexpr float saxpy_factor = 0.375F;
inline constexpr float smoothing = 0.9F;

/// A curve has one more point than this.
inline constexpr int curve_steps = 1024;
inline constexpr int polynomial_terms = 16;

/// Interpolates at `x`, which is at least 0 and below 1.
SPILLWAY_HOST_DEVICE inline float on_curve(const float* curve, float x) {
  const float place = x * curve_steps;
  const int below = static_cast<int>(place);
  return std::fma(place - static_cast<float>(below), curve[below + 1] - curve[below], curve[below]);
}

}  // namespace spillway::bench
