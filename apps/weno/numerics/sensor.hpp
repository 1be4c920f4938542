#pragma once

// Finds the rough cells. A face with one in its stencil gets the WENO flux, and any other face the
// central flux.

#include "weno/numerics/state.hpp"

namespace spillway::weno {

template <class T>
struct Sensor {
  /// The share of compression in the velocity's gradient that marks a shock (Ducros et al. 1999).
  T ducros = 0.2;
  /// The least fall of the velocity over a cell's longest side that does so, in speeds of sound.
  T compression = 0.01;
  /// The second difference of the density or the pressure, over four times its mean, that marks a
  /// jump (Jameson, Schmidt and Turkel 1981). This finds contacts, and jumps that are still at
  /// rest.
  T jump = 0.005;

  /// `cells(axis, by)` has the density, the velocity, and last a multiple of the pressure.
  template <class Cells>
  [[nodiscard]] WENO_INLINE bool is_rough(const Cells& cells, int axes,
                                          const std::array<T, 3>& per_width, T sound) const {
    const State<T> own = cells(0, 0);
    T coarsest = per_width[0];
    T slope[3][3] = {};  // Twice that of each velocity along each axis.
    bool jumps = false;
    WENO_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (axis >= axes) break;
      coarsest = smaller(coarsest, per_width[axis]);
      const State<T> back = cells(axis, -1);
      const State<T> ahead = cells(axis, 1);
      WENO_UNROLL
      for (int k = 0; k < 5; ++k) {
        const T both = back[k] + ahead[k];
        const T bend = abs(fma(T(-2), own[k], both));
        const bool velocity = k != mass && k != 4;
        jumps |= bend > (velocity ? T(0.5) * sound : jump * fma(T(2), own[k], both));
        // A violent jump reaches two cells within a step, however short that is.
        for (const int by : {-2, 2}) {
          const T far = cells(axis, by)[k];
          jumps |= velocity ? abs(far - own[k]) > 2 * sound : far > 4 * own[k];
        }
        if (velocity) slope[axis][k - 1] = (ahead[k] - back[k]) * per_width[axis];
      }
    }
    // In Mach numbers, whose squares stay within FP32's range.
    const T scale = reciprocal(2 * sound * coarsest);
    const T squeezed = -(slope[0][0] + slope[1][1] + slope[2][2]) * scale;
    const T curl[3] = {(slope[1][2] - slope[2][1]) * scale, (slope[2][0] - slope[0][2]) * scale,
                       (slope[0][1] - slope[1][0]) * scale};
    const T swirl = fma(curl[2], curl[2], curl[0] * curl[0] + curl[1] * curl[1]);
    return jumps || (squeezed > compression &&
                     squeezed * squeezed > ducros * fma(squeezed, squeezed, swirl));
  }
};

}  // namespace spillway::weno
