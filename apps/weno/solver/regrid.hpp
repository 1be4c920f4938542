#pragma once

#include <array>
#include <vector>

#include "spillway/array.hpp"
#include "weno/output/snapshot.hpp"

namespace spillway::weno {

/// Records the linear interpolation of `values` to the centres of `grid`. Beyond their box they
/// repeat along an axis that `grid` has periodic, and are level along any other.
template <int N>
[[nodiscard]] Array<double, N> regridded(Runtime& runtime, const Array<double, N>& values,
                                         const std::array<Positions, 3>& from, const Grid& grid,
                                         const Layout& layout);

}  // namespace spillway::weno
