#pragma once

#include <array>

#include "spillway/array.hpp"
#include "spillway/edge.hpp"
#include "weno/numerics/grid.hpp"

namespace spillway::weno {

/// The conserved quantities of a flow with `N` axes: density, momentum from x on, and energy.
template <class T, int N>
using Fields = std::array<Array<T, N>, N + 2>;

/// Where component `k` of a `State` is among the fields.
SPILLWAY_HOST_DEVICE constexpr int field_of(int axes, int k) { return k == energy ? axes + 1 : k; }

/// Zeros, split among the ranks as `other` is.
template <class T, std::size_t Count, class U, int N>
std::array<Array<T, N>, Count> arrays_like(const Array<U, N>& other) {
  std::array<Array<T, N>, Count> arrays;
  for (Array<T, N>& array : arrays) array = Array<T, N>(other, other.shape());
  return arrays;
}

inline Edges<> edges_of(const Grid& grid) {
  Edges<> edges(periodic);
  for (int axis = 0; axis < grid.axes; ++axis) {
    if (!grid.periodic[axis]) edges.set(grid.axes - 1 - axis, symmetric);
  }
  return edges;
}

/// Instantiates `INSTANCE(T, N)` for every precision and number of axes.
#define WENO_FOR_EVERY_FLOW(INSTANCE) \
  INSTANCE(float, 1)                  \
  INSTANCE(float, 2)                  \
  INSTANCE(float, 3)                  \
  INSTANCE(double, 1)                 \
  INSTANCE(double, 2)                 \
  INSTANCE(double, 3)

}  // namespace spillway::weno
