#pragma once

#include <array>
#include <cstdint>

#include "weno/numerics/site.hpp"
#include "weno/numerics/state.hpp"

namespace spillway::weno {

/// A position or a size as x, y, z, which is the reverse of an array's axes.
using Cell = std::array<std::int64_t, 3>;

/// One cell of a stretched axis.
struct Station {
  double face;  ///< The lower one.
  double centre;
  double squeeze;  ///< The axis's mean width of a cell, over dx/di at the centre.
};

/// The cells of one tile, whatever the number of axes. Pointers are to its first cell.
template <class T>
struct Block {
  int axes;
  Cell origin;
  Cell size;
  Cell stride;
  State<T*> q;           ///< The stage's input, with ghosts.
  State<const T*> base;  ///< The state at the start of the step.
  State<T*> next;
  std::array<const Station*, 3> stations{};  ///< Null on a uniform axis.
  const std::uint8_t* rough = nullptr;       ///< The sensor's marks, if it has run.
  const Site* sites = nullptr;               ///< If there are bodies.

  [[nodiscard]] WENO_INLINE bool is_solid(std::int64_t at) const {
    return sites != nullptr && sites[at].is_solid();
  }

  [[nodiscard]] WENO_INLINE std::int64_t cells() const { return size[0] * size[1] * size[2]; }

  [[nodiscard]] WENO_INLINE T squeeze(int axis, std::int64_t from_origin) const {
    return stations[axis] != nullptr ? static_cast<T>(stations[axis][from_origin].squeeze) : T(1);
  }

  [[nodiscard]] WENO_INLINE std::int64_t offset(const Cell& from_origin) const {
    return from_origin[0] + from_origin[1] * stride[1] + from_origin[2] * stride[2];
  }

  [[nodiscard]] WENO_INLINE State<T> state(std::int64_t at) const {
    State<T> values;
    WENO_UNROLL
    for (int k = 0; k < 5; ++k) values[k] = has_component(axes, k) ? q[k][at] : T(0);
    return values;
  }
};

}  // namespace spillway::weno
