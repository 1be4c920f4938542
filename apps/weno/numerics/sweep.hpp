#pragma once

// One direction's part of a Runge-Kutta stage. The sweeps of a stage add up their flux differences
// in its output, and the last turns the sum into the new state, so a stage needs no workspace.

#include "weno/numerics/block.hpp"
#include "weno/numerics/central.hpp"
#include "weno/numerics/face_flux.hpp"

namespace spillway::weno {

template <class T>
struct Sweep {
  /// With the momentum along `axis` first.
  Block<T> block;
  FluxSettings<T> flux;
  int axis;
  T courant;  ///< The time step over the mean width of a cell.
  T share;    ///< The stage gives `base + share * (q + dt * rate - base)`.
  bool first = axis == 0;
  bool last = axis + 1 == block.axes;
  /// The cells with no rough cell within reach along the axis are done, and it adds to the others.
  bool mends = false;

  /// What all but the last sweep store. `so_far` is zero in the first. Without an fma the first two
  /// directions commute, which keeps a diagonal symmetry.
  template <class V>
  [[nodiscard]] WENO_INLINE V change(const V& squeeze, const V& inflow, const V& outflow,
                                     const V& so_far) const {
    return V(courant) * squeeze * (inflow - outflow) + so_far;
  }

  /// In this form the stage's coefficients add to exactly 1, so nothing drifts.
  template <class V>
  [[nodiscard]] WENO_INLINE V finished(const V& whole_change, const V& q, const V& base) const {
    return fma(V(share), (q - base) + whole_change, base);
  }
};

/// The central flux along all three axes at once. It does all of a stage's work but for the axes
/// along which a cell has a rough one within reach, and leaves those to sweeps that mend.
template <class T>
struct CentralStage {
  Block<T> block;
  FluxSettings<T> flux;
  std::array<T, 3> courant;
  T share;
};

}  // namespace spillway::weno
