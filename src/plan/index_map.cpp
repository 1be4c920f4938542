#include "plan/index_map.hpp"

#include <numeric>

namespace spillway::detail::plan {
namespace {

constexpr Box3 unlimited{{-endless, -endless, -endless}, {endless, endless, endless}};

std::int64_t cell_at(const AxisMap& map, std::int64_t position) {
  return floor_divide(position * map.times + map.plus, map.over);
}

std::int64_t position_of(const AxisMap& map, std::int64_t cell) {
  return -floor_divide(map.plus - cell * map.over, map.times);
}

}  // namespace

std::int64_t first_cell(const AxisMap& map, std::int64_t position) {
  return cell_at(map, position - 1) + 1;
}

int own_axis(const IndexMap& map, int axis) {
  for (int own = 0; own < 3; ++own) {
    if (map[own].from == axis) return own;
  }
  return none;
}

Box3 image_of(const IndexMap& map, const Box3& box) {
  Box3 cells = cells_in(map, box);
  for (int own = 0; own < 3 && !box.empty(); ++own) {
    if (map[own].from != none) cells.lo[own] = cell_at(map[own], box.lo[map[own].from]);
  }
  return cells;
}

Box3 cells_in(const IndexMap& map, const Box3& box) {
  if (box.empty()) return {};
  Box3 cells = unlimited;
  for (int own = 0; own < 3; ++own) {
    if (map[own].from == none) continue;
    cells.lo[own] = first_cell(map[own], box.lo[map[own].from]);
    cells.hi[own] = first_cell(map[own], box.hi[map[own].from]);
  }
  return cells;
}

Box3 positions_of(const IndexMap& map, const Box3& cells) {
  if (cells.empty()) return {};
  Box3 box = unlimited;
  for (int own = 0; own < 3; ++own) {
    if (map[own].from == none) continue;
    box.lo[map[own].from] = position_of(map[own], cells.lo[own]);
    box.hi[map[own].from] = position_of(map[own], cells.hi[own] - 1) + 1;
  }
  return box;
}

Index3 shift_of(const IndexMap& map, const Index3& by) {
  Index3 moved;
  for (int own = 0; own < 3; ++own) {
    if (map[own].from != none) moved[own] = by[map[own].from] * map[own].times / map[own].over;
  }
  return moved;
}

IndexMap composed(const IndexMap& first, const IndexMap& second) {
  IndexMap both = second;
  for (AxisMap& axis : both) {
    if (axis.from == none) continue;
    const AxisMap& before = first[axis.from];
    const int common = std::gcd(axis.times, axis.over * before.over);
    axis = {before.from, axis.times / common, axis.over * before.over / common,
            floor_divide(before.plus * axis.times + axis.plus * before.over, common)};
  }
  return both;
}

IndexMap inverse(const IndexMap& map) {
  IndexMap back = map;
  for (AxisMap& axis : back) axis = {axis.from, 1, axis.times, -axis.plus};
  return back;
}

}  // namespace spillway::detail::plan
