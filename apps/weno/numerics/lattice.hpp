#pragma once

// Tasks on the cells of arrays other than a flow's state.

#include "weno/numerics/grid.hpp"

namespace spillway::weno {

/// The cells of a tile, whatever the number of axes.
struct Lattice {
  Extent extent;
  Cell stride;

  [[nodiscard]] SPILLWAY_HOST_DEVICE std::int64_t offset(const Cell& from_first) const {
    return from_first[0] * stride[0] + from_first[1] * stride[1] + from_first[2] * stride[2];
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE std::int64_t nth(std::int64_t item) const {
    return offset(nth_cell(item, extent.size));
  }
};

/// A value between two cells of a line.
struct Between {
  std::int64_t one;
  std::int64_t other;
  double share;  ///< Of the other.
};

/// Interpolates whole lines along one axis.
struct Resample {
  Lattice cells;
  int axis;
  const Between* places;  ///< For each cell of a line.
  const double* from;
  double* to;

  [[nodiscard]] std::int64_t items() const { return cells.extent.cells(); }

  SPILLWAY_HOST_DEVICE void operator()(std::int64_t item) const {
    const Cell cell = nth_cell(item, cells.extent.size);
    const double* line = from + cells.offset(cell) - cell[axis] * cells.stride[axis];
    const auto [one, other, share] = places[cell[axis]];
    const double first = line[one * cells.stride[axis]];
    to[cells.offset(cell)] = first + share * (line[other * cells.stride[axis]] - first);
  }
};

}  // namespace spillway::weno
