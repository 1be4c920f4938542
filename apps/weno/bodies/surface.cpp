#include "weno/bodies/surface.hpp"

#include <algorithm>
#include <cmath>

#include "weno/bodies/vicinity.hpp"

namespace spillway::weno {
namespace {

Corner minus(const Corner& a, const Corner& b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }

Corner crossed(const Corner& a, const Corner& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

double square_distance(const Triangle& triangle, const Corner& point) {
  const Corner normal = crossed(minus(triangle[1], triangle[0]), minus(triangle[2], triangle[0]));
  double least = HUGE_VAL;
  for (int k = 0; k < 3; ++k) {
    const Corner edge = minus(triangle[(k + 1) % 3], triangle[k]);
    const Corner way = minus(point, triangle[k]);
    if (dot(crossed(edge, way), normal) > 0) continue;
    const double share = std::clamp(dot(way, edge) / dot(edge, edge), 0.0, 1.0);
    const Corner gap = minus(way, {share * edge[0], share * edge[1], share * edge[2]});
    least = std::min(least, dot(gap, gap));
  }
  if (least < HUGE_VAL) return least;
  const double height = dot(minus(point, triangle[0]), normal);
  return height * height / dot(normal, normal);
}

/// Twice the area, seen along x, that the edge makes with the point, and its sign. The two
/// triangles of an edge get opposite signs also where the area is zero, so a line meets just one of
/// them.
std::pair<double, int> side_of(const Corner& from, const Corner& to, const Corner& point) {
  const double area =
      (from[1] - point[1]) * (to[2] - point[2]) - (from[2] - point[2]) * (to[1] - point[1]);
  for (const double value : {area, from[2] - to[2], to[1] - from[1]}) {
    if (value != 0) return {area, value > 0 ? 1 : -1};
  }
  return {0, 0};
}

}  // namespace

Surface::Surface(Mesh mesh) : mesh_(std::move(mesh)) { build({1, 0, mesh_.triangles.size()}); }

// NOLINTBEGIN(misc-no-recursion): the tree is balanced.
void Surface::build(const Branch& branch) {
  const auto own = std::span(mesh_.triangles).subspan(branch.first, branch.end - branch.first);
  Bounds box{own[0][0], own[0][0]};
  for (const Triangle& triangle : own) {
    for (int i = 0; i < 9; ++i) {
      box.low[i % 3] = std::min(box.low[i % 3], triangle[i / 3][i % 3]);
      box.high[i % 3] = std::max(box.high[i % 3], triangle[i / 3][i % 3]);
    }
  }
  bounds_.resize(std::max(bounds_.size(), branch.node + 1));
  bounds_[branch.node] = box;
  if (branch.is_leaf()) return;
  const Corner size = minus(box.high, box.low);
  const auto axis = std::ranges::max_element(size) - size.begin();
  std::ranges::nth_element(own, own.begin() + std::ssize(own) / 2, {}, [&](const Triangle& each) {
    return each[0][axis] + each[1][axis] + each[2][axis];
  });
  for (const Branch& child : branch.children()) build(child);
}

double Surface::square_gap(const Branch& branch, const Corner& point) const {
  const auto& [low, high] = bounds_[branch.node];
  Corner gap{};
  for (int axis = 0; axis < 3; ++axis)
    gap[axis] = point[axis] - std::clamp(point[axis], low[axis], high[axis]);
  return dot(gap, gap);
}

void Surface::approach(const Branch& branch, const Corner& point, double& square) const {
  if (square_gap(branch, point) >= square) return;
  if (branch.is_leaf()) {
    for (std::size_t i = branch.first; i < branch.end; ++i)
      square = std::min(square, square_distance(mesh_.triangles[i], point));
    return;
  }
  auto [one, other] = branch.children();
  if (square_gap(other, point) < square_gap(one, point)) std::swap(one, other);
  approach(one, point, square);
  approach(other, point, square);
}

void Surface::pierce(const Branch& branch, const Corner& point,
                     std::vector<std::pair<double, int>>& hits) const {
  if (square_gap(branch, {bounds_[branch.node].low[0], point[1], point[2]}) > 0) return;
  if (!branch.is_leaf()) {
    for (const Branch& child : branch.children()) pierce(child, point, hits);
    return;
  }
  for (std::size_t i = branch.first; i < branch.end; ++i) {
    const auto& [a, b, c] = mesh_.triangles[i];
    const auto [at_a, facing] = side_of(b, c, point);
    const auto [at_b, second] = side_of(c, a, point);
    const auto [at_c, third] = side_of(a, b, point);
    if (facing == 0 || second != facing || third != facing) continue;
    const double all = at_a + at_b + at_c;
    hits.emplace_back(all != 0 ? (at_a * a[0] + at_b * b[0] + at_c * c[0]) / all : a[0], facing);
  }
}
// NOLINTEND(misc-no-recursion)

void Surface::distances(const Grid& grid, const Extent& cells, int band, double* to) const {
  const Branch root{1, 0, mesh_.triangles.size()};
  std::vector<std::pair<double, int>> hits;
  for (std::int64_t row = 0; row < cells.size[1] * cells.size[2]; ++row) {
    Cell cell = shifted(cells.first, nth_cell(row * cells.size[0], cells.size));
    Corner point{0, grid.centre(1, cell[1]), grid.centre(2, cell[2])};
    hits.clear();
    pierce(root, point, hits);
    std::ranges::sort(hits);
    auto next = hits.begin();
    int winding = 0;
    for (std::int64_t i = 0; i < cells.size[0]; ++i, ++cell[0]) {
      point[0] = grid.centre(0, cell[0]);
      for (; next != hits.end() && next->first < point[0]; ++next) winding += next->second;
      double width = 0;
      for (int axis = 0; axis < 3; ++axis)
        width = std::max(width, grid.width[axis] / grid.squeeze(axis, cell[axis]));
      double square = band * width * band * width;
      approach(root, point, square);
      // Shells that overlap are one body, which only their orientation can tell.
      const bool inside = mesh_.oriented ? winding != 0 : winding % 2 != 0;
      *to++ = inside ? -std::sqrt(square) : std::sqrt(square);
    }
  }
}

}  // namespace spillway::weno
