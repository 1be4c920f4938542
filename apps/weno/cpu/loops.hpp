#pragma once

#include <cstdint>

#include "weno/numerics/sweep.hpp"
#include "weno/numerics/viscous.hpp"

namespace spillway::weno::cpu {

/// The largest part of a block that one call of a loop takes.
inline constexpr Cell largest_part = {128, 32, 32};
inline constexpr Cell largest_diffusion = {largest_part[0], 8, largest_part[2]};

/// The vectorised loops, built for one instruction set. Each does the cells from `first` on.
template <class T>
struct Loops {
  void (*sweep)(int reach, const Sweep<T>& sweep, const Cell& first, const Cell& size);
  void (*diffuse)(const Diffusion<T>& diffusion, const Cell& first, const Cell& size);
};

enum class Vectors : std::uint8_t { baseline, avx2, avx512 };

/// Defined by loops.cpp, once for each instruction set that the build has.
template <class T, Vectors>
Loops<T> loops_for();

}  // namespace spillway::weno::cpu
