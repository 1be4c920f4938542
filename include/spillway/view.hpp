#pragma once

#include "spillway/detail/kernel/std.hpp"
#include "spillway/kernel.hpp"
#include "spillway/shape.hpp"

namespace spillway {

/// The cells of an array around one tile, in the device's memory. It owns nothing and may be passed
/// to a `__global__` kernel. All the views of a tile have the same origin and strides.
template <class T, int N>
struct View {
  T* data;          ///< The cell `origin`.
  Index<N> origin;  ///< The first cell of the tile.
  Index<N> stride;  ///< In cells; 1 on the last axis.

  /// The cell at a position in the whole array.
  SPILLWAY_HOST_DEVICE T& operator[](const Index<N>& cell) const {
    std::int64_t offset = cell[N - 1] - origin[N - 1];
    for (int axis = 0; axis + 1 < N; ++axis) offset += (cell[axis] - origin[axis]) * stride[axis];
    return data[offset];
  }

  template <class... Coordinates>
  SPILLWAY_HOST_DEVICE T& operator()(Coordinates... coordinates) const {
    return (*this)[Index<N>(coordinates...)];
  }
};

}  // namespace spillway
