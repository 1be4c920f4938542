#pragma once

#include <array>
#include <cstdint>

#include "spillway/shape.hpp"
#include "weno/numerics/block.hpp"
#include "weno/numerics/expression.hpp"

namespace spillway::weno {

/// Everything is in the order x, y, z. An axis that the flow lacks has one cell.
struct Grid {
  int axes = 0;
  Cell cells = {1, 1, 1};
  std::array<double, 3> lower = {0, 0, 0};
  std::array<double, 3> width = {1, 1, 1};  ///< Of a cell.
  std::array<bool, 3> periodic = {true, true, true};

  [[nodiscard]] SPILLWAY_HOST_DEVICE std::int64_t size() const {
    return cells[0] * cells[1] * cells[2];
  }

  /// A ghost beyond a periodic face has the centre of the cell that it repeats.
  [[nodiscard]] SPILLWAY_HOST_DEVICE Point centre(const Cell& cell, double time) const {
    Point point = {0, 0, 0, time};
    for (int axis = 0; axis < 3 && axis < axes; ++axis) {
      std::int64_t index = cell[axis];
      while (periodic[axis] && index < 0) index += cells[axis];
      while (periodic[axis] && index >= cells[axis]) index -= cells[axis];
      point[axis] = lower[axis] + (static_cast<double>(index) + 0.5) * width[axis];
    }
    return point;
  }
};

template <int N>
SPILLWAY_HOST_DEVICE Cell cell_of(const Index<N>& index, std::int64_t missing = 0) {
  Cell cell = {missing, missing, missing};
  for (int axis = 0; axis < N; ++axis) cell[axis] = index[N - 1 - axis];
  return cell;
}

template <int N>
SPILLWAY_HOST_DEVICE Index<N> index_of(const Cell& cell) {
  Index<N> index;
  for (int axis = 0; axis < N; ++axis) index[N - 1 - axis] = cell[axis];
  return index;
}

/// The cell that is number `item` of a box of `size`, with x running fastest.
SPILLWAY_HOST_DEVICE inline Cell nth_cell(std::int64_t item, const Cell& size) {
  const std::int64_t line = item / size[0];
  const std::int64_t plane = line / size[1];
  return {item - line * size[0], line - plane * size[1], plane};
}

}  // namespace spillway::weno
