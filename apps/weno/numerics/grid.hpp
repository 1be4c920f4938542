#pragma once

#include <array>
#include <cstdint>

#include "spillway/shape.hpp"
#include "weno/numerics/block.hpp"
#include "weno/numerics/expression.hpp"

namespace spillway::weno {

/// The ghosts on each side of a stretched axis that have stations.
inline constexpr int most_reach = 5;

/// Everything is in the order x, y, z. An axis that the flow lacks has one cell.
struct Grid {
  int axes = 0;
  Cell cells = {1, 1, 1};
  std::array<double, 3> lower = {0, 0, 0};
  std::array<double, 3> width = {1, 1, 1};  ///< Of a cell, or their mean on a stretched axis.
  std::array<bool, 3> periodic = {true, true, true};
  std::array<int, 3> first_station{};  ///< That of an axis's cell 0, or 0 if the axis is uniform.
  const Station* stations = nullptr;

  /// The same grid for a kernel, which has its own copy of the stations.
  [[nodiscard]] SPILLWAY_HOST_DEVICE Grid with(const Station* copy) const {
    Grid grid = *this;
    grid.stations = copy;
    return grid;
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE std::int64_t size() const {
    return cells[0] * cells[1] * cells[2];
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE bool stretched(int axis) const {
    return first_station[axis] > 0;
  }

  [[nodiscard]] bool stretched() const { return first_station != std::array{0, 0, 0}; }

  [[nodiscard]] SPILLWAY_HOST_DEVICE const Station& station(int axis, std::int64_t index) const {
    return stations[first_station[axis] + index];
  }

  /// Where the cell `index` begins.
  [[nodiscard]] SPILLWAY_HOST_DEVICE double face(int axis, std::int64_t index) const {
    if (stretched(axis)) return station(axis, index).face;
    return lower[axis] + static_cast<double>(index) * width[axis];
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE double squeeze(int axis, std::int64_t index) const {
    return stretched(axis) ? station(axis, index).squeeze : 1;
  }

  template <class T>
  [[nodiscard]] std::array<T, 3> per_width() const {
    return {static_cast<T>(1 / width[0]), static_cast<T>(1 / width[1]),
            static_cast<T>(1 / width[2])};
  }

  /// A ghost beyond a periodic face has the centre of the cell that it repeats.
  [[nodiscard]] SPILLWAY_HOST_DEVICE double centre(int axis, std::int64_t index) const {
    while (periodic[axis] && index < 0) index += cells[axis];
    while (periodic[axis] && index >= cells[axis]) index -= cells[axis];
    if (stretched(axis)) return station(axis, index).centre;
    return lower[axis] + (static_cast<double>(index) + 0.5) * width[axis];
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE Point centre(const Cell& cell, double time) const {
    Point point = {0, 0, 0, time};
    for (int axis = 0; axis < 3 && axis < axes; ++axis) point[axis] = centre(axis, cell[axis]);
    return point;
  }

  /// The sum of the cells' weights in a mean, which are one over their squeezes.
  [[nodiscard]] double weight() const {
    double product = 1;
    for (int axis = 0; axis < 3; ++axis) {
      double sum = stretched(axis) ? 0 : static_cast<double>(cells[axis]);
      for (std::int64_t i = 0; stretched(axis) && i < cells[axis]; ++i) sum += 1 / squeeze(axis, i);
      product *= sum;
    }
    return product;
  }
};

/// A box of cells.
struct Extent {
  Cell first = {0, 0, 0};
  Cell size = {1, 1, 1};

  [[nodiscard]] SPILLWAY_HOST_DEVICE std::int64_t cells() const {
    return size[0] * size[1] * size[2];
  }

  [[nodiscard]] WENO_INLINE bool has(const Cell& cell) const {
    bool inside = true;
    WENO_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      inside &= static_cast<std::uint64_t>(cell[axis] - first[axis]) <
                static_cast<std::uint64_t>(size[axis]);
    return inside;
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

SPILLWAY_HOST_DEVICE inline Cell shifted(const Cell& cell, const Cell& by) {
  return {cell[0] + by[0], cell[1] + by[1], cell[2] + by[2]};
}

template <int N>
Box<N> box_of(const Extent& extent) {
  return {index_of<N>(extent.first), index_of<N>(shifted(extent.first, extent.size))};
}

/// The cell that is number `item` of a box of `size`, with x running fastest.
SPILLWAY_HOST_DEVICE inline Cell nth_cell(std::int64_t item, const Cell& size) {
  const std::int64_t line = item / size[0];
  const std::int64_t plane = line / size[1];
  return {item - line * size[0], line - plane * size[1], plane};
}

}  // namespace spillway::weno
