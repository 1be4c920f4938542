#pragma once

// Between the positions of a pass and the cells of an array of another shape. Each cell stands at
// the first position that is mapped to it or beyond, so boxes that do not overlap get no cell
// twice.

#include "base/box.hpp"

namespace spillway::detail::plan {

inline constexpr int none = -1;

/// Further than any position or cell, with room to add to it.
inline constexpr std::int64_t endless = std::int64_t{1} << 61U;

inline constexpr IndexMap same_cells{{{0}, {1}, {2}}};

/// The first cell that stands at `position` or above.
[[nodiscard]] std::int64_t first_cell(const AxisMap& map, std::int64_t position);

/// The axis of the array that follows `axis` of the positions, or `none`.
[[nodiscard]] int own_axis(const IndexMap& map, int axis);

// The next three give a box without end on the axes that the map says nothing of.

/// The bounds of the cells that the positions `box` are mapped to.
[[nodiscard]] Box3 image_of(const IndexMap& map, const Box3& box);

/// The cells that stand in `box`.
[[nodiscard]] Box3 cells_in(const IndexMap& map, const Box3& box);

/// The bounds of the positions that `cells` stand at.
[[nodiscard]] Box3 positions_of(const IndexMap& map, const Box3& cells);

/// How far the cells move if the positions move `by` whole periods.
[[nodiscard]] Index3 shift_of(const IndexMap& map, const Index3& by);

/// `first`, and then `second`. `first` multiplies by nothing, and is applied only where it divides
/// evenly.
[[nodiscard]] IndexMap composed(const IndexMap& first, const IndexMap& second);

/// The map back from the cells to the positions, for one that divides nothing and keeps its axes.
[[nodiscard]] IndexMap inverse(const IndexMap& map);

}  // namespace spillway::detail::plan
