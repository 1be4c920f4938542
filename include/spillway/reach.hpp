#pragma once

#include "spillway/kernel.hpp"

namespace spillway {

/// The furthest that a kernel may read from its cell along one axis.
inline constexpr int max_reach = 32;

/// Which neighbours a kernel reads: so many cells below and above on each axis, and either all the
/// cells of that box (`Corners`) or only those that differ from the centre on one axis.
template <bool Corners, int Below0, int Above0, int Below1, int Above1, int Below2, int Above2>
struct Reach {
  static_assert(Below0 >= 0 && Above0 >= 0 && Below1 >= 0 && Above1 >= 0 && Below2 >= 0 &&
                    Above2 >= 0,
                "A reach counts cells, so it is not negative: reach<1, 0> reads the cell below.");
  static_assert(Below0 <= max_reach && Above0 <= max_reach && Below1 <= max_reach &&
                    Above1 <= max_reach && Below2 <= max_reach && Above2 <= max_reach,
                "A reach is at most 32 cells to each side.");

  static constexpr bool corners = Corners;

  SPILLWAY_HOST_DEVICE static constexpr int below(int axis) {
    if (axis == 0) return Below0;
    return axis == 1 ? Below1 : Below2;
  }
  SPILLWAY_HOST_DEVICE static constexpr int above(int axis) {
    if (axis == 0) return Above0;
    return axis == 1 ? Above1 : Above2;
  }
};

/// Up to `R` cells away along one axis at a time.
template <int R>
inline constexpr Reach<false, R, R, R, R, R, R> star{};

/// Up to `R` cells away along all axes at once.
template <int R>
inline constexpr Reach<true, R, R, R, R, R, R> box{};

/// A box given by axis and side: `reach<1, 0, 0, 2>` is offsets -1..0 by 0..2.
template <int Below0, int Above0, int Below1 = 0, int Above1 = 0, int Below2 = 0, int Above2 = 0>
inline constexpr Reach<true, Below0, Above0, Below1, Above1, Below2, Above2> reach{};

}  // namespace spillway
