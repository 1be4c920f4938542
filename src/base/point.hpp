#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "spillway/shape.hpp"

namespace spillway::detail {

/// A cell, and its place in the list that the program has given.
struct Point {
  Index3 cell;
  std::int64_t number = 0;
};

/// In C order, and by their numbers within a cell.
[[nodiscard]] inline std::vector<Point> sorted_points(std::span<const Index3> cells) {
  std::vector<Point> points;
  points.reserve(cells.size());
  for (const Index3& cell : cells) points.push_back({cell, std::ssize(points)});
  std::ranges::sort(points, {}, [](const Point& point) {
    return std::array{point.cell[0], point.cell[1], point.cell[2], point.number};
  });
  return points;
}

}  // namespace spillway::detail
