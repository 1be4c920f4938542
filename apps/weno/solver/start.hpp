#pragma once

#include "weno/case/case.hpp"
#include "weno/solver/fields.hpp"

namespace spillway::weno {

/// Records the making of the case's initial state. Its files have been checked against the grid.
template <class T, int N>
[[nodiscard]] Fields<T, N> initial_fields(Runtime& runtime, const Case& flow, double time);

}  // namespace spillway::weno
