#pragma once

#include <vector>

#include "weno/case/case.hpp"

namespace spillway::weno {

inline constexpr std::int64_t max_stretched_cells = std::int64_t{1} << 17U;

/// Reads `grid.stretch`, once the grid's box and its faces are known.
void read_stretch(Node& node, Calculator& calculator, CaseFiles& files, Physics& physics);

/// The same box in so many `cells`, spread alike.
[[nodiscard]] Physics with_cells(const Physics& physics, const Cell& cells);

/// The cell that `position` lies in, or the nearest.
[[nodiscard]] std::int64_t cell_at(const Grid& grid, int axis, double position);

/// `cell (3, 4), at x = 0.1, y = 0.2`, for the cell of this number with x running fastest.
[[nodiscard]] std::string cell_text(const Grid& grid, std::int64_t number);

}  // namespace spillway::weno
