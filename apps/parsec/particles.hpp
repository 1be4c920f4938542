#pragma once

// Smoothed-particle hydrodynamics in PARSEC's box: Mueller, Charypar and Gross, SCA 2003.

#include <array>
#include <cstdint>

#include "spillway/array.hpp"

namespace spillway::parsec {

using Vector = std::array<float, 3>;

/// As PARSEC's files have it.
struct Particle {
  Vector place;
  Vector half_step_velocity;
  Vector velocity;
};

inline constexpr Vector box_low{-0.065F, -0.08F, -0.065F};
inline constexpr Vector box_high{0.065F, 0.1F, 0.065F};

inline constexpr std::int64_t most_particles = 1 << 27;
inline constexpr int most_in_a_cell = 4096;
inline constexpr float largest_value = 1e6F;

/// Of particles at rest. The least gives one cell on each axis, and the most 80 million in all.
inline constexpr float least_per_metre = 13.04F;
inline constexpr float most_per_metre = 5000;

/// What follows from the particles per metre at rest.
struct Fluid {
  explicit Fluid(float per_metre);

  [[nodiscard]] constexpr int all_cells() const { return cells[0] * cells[1] * cells[2]; }

  float radius;
  float density_factor;
  float pressure_factor;
  float viscosity_factor;
  std::array<int, 3> cells{};
  Vector low = box_low;
  Vector high = box_high;
  Vector width{};
};

/// The particles are one row, so that one rank has them all.
using Particles = Array<Particle, 2>;
inline const Layout one_rank{.ranks = {0, 1}};

/// Of device memory, with room for the device's rounding.
[[nodiscard]] std::uint64_t bytes_needed(const Fluid& fluid, std::int64_t particles);

enum class Ending : std::uint8_t { fine, crowded, blown_up };

/// Runs so many frames, unless a cell gets more than `most_in_a_cell` particles or a value passes
/// `largest_value`. Each frame sorts the particles by their cells, and then moves them.
[[nodiscard]] Ending advance(const Fluid& fluid, Particles& particles, int frames);

}  // namespace spillway::parsec
