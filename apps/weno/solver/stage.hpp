#pragma once

#include <memory>

#include "weno/bodies/solids.hpp"

namespace spillway::weno {

/// Records one step of the third-order strong-stability-preserving Runge-Kutta method (Shu and
/// Osher 1988), as three launches. `drive` is the force that holds the mass flow.
/// `rough` has the marks of the state's survey, and is empty if there is no sensor.
template <class T, int N>
void take_step(Fields<T, N>& q, const Array<std::uint8_t, N>& rough, const Solids<N>& solids,
               const std::shared_ptr<const Physics>& physics, double time, double dt, double drive);

}  // namespace spillway::weno
