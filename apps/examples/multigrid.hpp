#pragma once

// A V-cycle for Poisson's equation in a periodic box. Cells are one unit wide on the finest level,
// and each coarser cell covers eight.

#include <spillway/spillway.hpp>

namespace multigrid {

namespace sw = spillway;
using Field = sw::Array<double, 3>;

/// What is left of the load `f` at a cell.
SPILLWAY_ANY_CALLEE
template <class Neighbours>
SPILLWAY_HOST_DEVICE double residual(const Neighbours& u, double f) {
  return f - 6 * u(0, 0, 0) + u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) +
         u(0, 0, 1);
}

/// Damped Jacobi steps.
inline void smooth(Field& u, const Field& load, int steps) {
  for (int step = 0; step < steps; ++step) {
    u = sw::map("smooth", sw::read(u, sw::star<1>, sw::periodic), sw::read(load),
                SPILLWAY_KERNEL((auto v, double f) { return v(0, 0, 0) + residual(v, f) / 7; }));
  }
}

/// The residual as the load of a grid of the shape `half`, whose cells have four times the area.
inline Field coarsen(const Field& u, const Field& load, const sw::Shape<3>& half) {
  const Field left = sw::map("residual", sw::read(u, sw::star<1>, sw::periodic), sw::read(load),
                             SPILLWAY_KERNEL((auto v, double f) { return residual(v, f); }));
  return sw::map("restrict", half,
                 sw::read(left, sw::every<2>, sw::reach<0, 1, 0, 1, 0, 1>, sw::periodic),
                 SPILLWAY_KERNEL((auto r) {
                   return (r(0, 0, 0) + r(0, 0, 1) + r(0, 1, 0) + r(0, 1, 1) + r(1, 0, 0) +
                           r(1, 0, 1) + r(1, 1, 0) + r(1, 1, 1)) /
                          2;
                 }));
}

/// Interpolates linearly, toward the coarse neighbour that is nearer on each axis.
inline void correct(Field& u, const Field& coarse) {
  sw::for_each("prolong", sw::update(u),
               sw::read(coarse, sw::repeated<2>, sw::star<1>, sw::periodic), sw::position,
               SPILLWAY_KERNEL((double& fine, auto c, sw::Index<3> i) {
                 fine += (c(0, 0, 0) + (i[0] % 2 == 1 ? c(1, 0, 0) : c(-1, 0, 0)) +
                          (i[1] % 2 == 1 ? c(0, 1, 0) : c(0, -1, 0)) +
                          (i[2] % 2 == 1 ? c(0, 0, 1) : c(0, 0, -1))) /
                         4;
               }));
}

/// Levels are halved until an extent is odd, so extents should have many factors of two.
inline void v_cycle(Field& u, const Field& load) {  // NOLINT(misc-no-recursion)
  const sw::Shape<3> shape = u.shape();
  if (shape[0] % 2 + shape[1] % 2 + shape[2] % 2 > 0) return smooth(u, load, 16);
  const sw::Shape<3> half{shape[0] / 2, shape[1] / 2, shape[2] / 2};
  smooth(u, load, 3);
  const Field coarse_load = coarsen(u, load, half);
  Field correction(coarse_load, half);
  v_cycle(correction, coarse_load);
  correct(u, correction);
  smooth(u, load, 3);
}

}  // namespace multigrid
