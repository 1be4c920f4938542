#pragma once

// SRM's residuals and their quantisation.

#include <algorithm>

#include "spillway/kernel.hpp"
#include "srm/recipes.hpp"

namespace spillway::srm {

/// In the order of the bits of `Residual`. Those that no recipe uses are never computed.
template <Family F, int Pitch>
SPILLWAY_HOST_DEVICE void find_residuals(const std::uint8_t* pixel, int (&residuals)[8]) {
  constexpr int down[8] = {-1, 1, 0, 0, -1, -1, 1, 1};
  constexpr int right[8] = {0, 0, 1, -1, 1, -1, 1, -1};
  const auto at = [&](int row, int column) -> int { return pixel[row * Pitch + column]; };
  if constexpr (F == s3x3 || F == s5x5) {
    // The mask is symmetric, so its rows and its columns have the same weights.
    const auto line = [&](bool is_row, int offset) {
      constexpr int weights[2][3][3] = {{{-4, 2}, {2, -1}},
                                        {{-12, 8, -2}, {8, -6, 2}, {-2, 2, -1}}};
      const int (&weight)[3] = weights[F == s5x5 ? 1 : 0][offset < 0 ? -offset : offset];
      const auto along = [&](int i) { return is_row ? at(offset, i) : at(i, offset); };
      const int outer = F == s5x5 ? weight[2] * (along(-2) + along(2)) : 0;
      return weight[0] * along(0) + weight[1] * (along(-1) + along(1)) + outer;
    };
    const auto side = [&](bool is_row, int sign) {
      return line(is_row, sign) + (F == s5x5 ? line(is_row, 2 * sign) : 0);
    };
    residuals[0] = line(true, 0) + side(true, -1);
    residuals[1] = line(true, 0) + side(true, 1);
    residuals[2] = line(false, 0) + side(false, 1);
    residuals[3] = line(false, 0) + side(false, -1);
    residuals[4] = residuals[0] + side(true, 1);
  } else {
    SPILLWAY_UNROLL
    for (int k = 0; k < 8; ++k) {
      const auto along = [&](int steps) { return at(steps * down[k], steps * right[k]); };
      if constexpr (F == s1) residuals[k] = along(1) - along(0);
      if constexpr (F == s2) residuals[k] = along(-1) - 2 * along(0) + along(1);
      if constexpr (F == s3) residuals[k] = along(-1) - 3 * along(0) + 3 * along(1) - along(2);
    }
  }
}

/// The least size of a residual that is quantised to `level`, 1 or 2. Halves round away from zero.
constexpr int threshold_of(const Scan& scan, int level) {
  const int centre = scan.family == s5x5 ? 12 : scan.family + 1;
  return ((2 * level - 1) * centre * scan.halves + 3) / 4;
}

/// From 0 to 4.
constexpr int level_of(const Scan& scan, int residual) {
  const int size = residual < 0 ? -residual : residual;
  const int steps =
      (size >= threshold_of(scan, 1) ? 1 : 0) + (size >= threshold_of(scan, 2) ? 1 : 0);
  return residual < 0 ? 2 - steps : 2 + steps;
}

}  // namespace spillway::srm
