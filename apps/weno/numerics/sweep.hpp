#pragma once

// One direction's part of a Runge-Kutta stage. The sweeps of a stage add up their flux differences
// in its output, and the last turns the sum into the new state, so a stage needs no workspace.

#include "weno/numerics/block.hpp"
#include "weno/numerics/face_flux.hpp"

namespace spillway::weno {

template <class T>
struct Sweep {
  /// With the momentum along `axis` first.
  Block<T> block;
  FluxSettings<T> flux;
  int axis;
  T courant;  ///< The time step over the cell's width.
  T share;    ///< The stage gives `base + share * (q + dt * rate - base)`.

  [[nodiscard]] WENO_INLINE bool first() const { return axis == 0; }
  [[nodiscard]] WENO_INLINE bool last() const { return axis + 1 == block.axes; }

  /// What the sweep stores. `so_far` is zero in the first sweep, and only the last needs `q` and
  /// `base`. Without an fma the first two directions commute, which keeps a diagonal symmetry; and
  /// in this form the stage's coefficients add to exactly 1, so nothing drifts.
  template <class V>
  [[nodiscard]] WENO_INLINE V result(const V& inflow, const V& outflow, const V& so_far, const V& q,
                                     const V& base) const {
    const V change = V(courant) * (inflow - outflow) + so_far;
    return last() ? fma(V(share), (q - base) + change, base) : change;
  }
};

}  // namespace spillway::weno
