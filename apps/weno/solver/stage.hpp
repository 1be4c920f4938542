#pragma once

#include <memory>

#include "weno/case/case.hpp"
#include "weno/solver/fields.hpp"

namespace spillway::weno {

/// Records one step of the third-order strong-stability-preserving Runge-Kutta method (Shu and
/// Osher 1988), as three launches.
template <class T, int N>
void take_step(Fields<T, N>& q, const std::shared_ptr<const Physics>& physics, double time,
               double dt);

}  // namespace spillway::weno
