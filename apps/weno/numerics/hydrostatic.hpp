#pragma once

// Under a body force, gas at rest has the pressure gradient dp/dn = density * g. A ghost that only
// repeats a cell of the domain breaks that gradient off, and the gas beside the face is pushed. So
// such a ghost's density and pressure are scaled by the weight of the gas between the two cells.

#include <array>
#include <cmath>

#include "weno/numerics/scalar.hpp"

namespace spillway::weno {

/// The last three cells before a face, from the face inward.
struct LastCells {
  std::array<double, 3> density;
  std::array<double, 3> pressure;

  /// How much the logarithm of the pressure grows from one cell to the next outward in gas at rest,
  /// `beyond` cells past the last one. `push` is the outward acceleration times the cell's width.
  [[nodiscard]] SPILLWAY_HOST_DEVICE double resting_slope(double push, double beyond) const {
    const auto coldness = [&](int n) { return density[n] / pressure[n]; };
    const double near = coldness(0) - coldness(1);
    const double far = coldness(1) - coldness(2);
    const double trend = near * far <= 0 ? 0 : select(abs(near) < abs(far), near, far);
    const double slope = push * larger(coldness(0) + beyond * trend, coldness(0) / 2);
    if (!std::isfinite(slope)) return 0;
    // Where a scale height has under two cells, the grid can hold no balance, and this fades out.
    return abs(slope) <= 0.5 ? slope : 0.25 / slope;
  }

  /// The slope for an open face. Gas without a pressure gradient falls freely, or is driven along a
  /// channel, and goes on unchanged past the face. From half of the resting slope on, it is held.
  [[nodiscard]] SPILLWAY_HOST_DEVICE double open_slope(double resting) const {
    if (resting == 0) return 0;
    const double held = abs(std::log(pressure[0] / pressure[1]) / resting);
    return resting * smaller(larger(4 * held - 1, 0.0), 1.0);
  }
};

}  // namespace spillway::weno
