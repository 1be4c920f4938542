#include "base/box.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace spillway::detail {

Box3 intersect(const Box3& a, const Box3& b) {
  Box3 result;
  for (int axis = 0; axis < 3; ++axis) {
    result.lo[axis] = std::max(a.lo[axis], b.lo[axis]);
    result.hi[axis] = std::min(a.hi[axis], b.hi[axis]);
  }
  return result;
}

Box3 bounds(const Box3& a, const Box3& b) {
  if (a.empty() || b.empty()) return b.empty() ? a : b;
  return {negate(larger(negate(a.lo), negate(b.lo))), larger(a.hi, b.hi)};
}

Box3 grow(const Box3& box, const Margin& margin) {
  Box3 result = box;
  for (int axis = 0; axis < 3; ++axis) {
    result.lo[axis] -= margin.below[axis];
    result.hi[axis] += margin.above[axis];
  }
  return result;
}

Box3 shift(const Box3& box, const Index3& by) { return grow(box, {negate(by), by}); }

Index3 negate(const Index3& index) { return {-index[0], -index[1], -index[2]}; }

Index3 extents(const Box3& box) { return {box.extent(0), box.extent(1), box.extent(2)}; }

Index3 larger(const Index3& a, const Index3& b) {
  return {std::max(a[0], b[0]), std::max(a[1], b[1]), std::max(a[2], b[2])};
}

Margin larger(const Margin& a, const Margin& b) {
  return {larger(a.below, b.below), larger(a.above, b.above)};
}

bool covers(const Box3& outer, const Box3& inner) {
  return inner.empty() || intersect(outer, inner) == inner;
}

Box3 planes(const Box3& box, std::int64_t begin, std::int64_t end, int axis) {
  Box3 result = box;
  result.lo[axis] = std::max(box.lo[axis], begin);
  result.hi[axis] = std::min(box.hi[axis], end);
  return result;
}

std::vector<Box3> subtract(const Box3& box, const Box3& hole) {
  if (box.empty()) return {};
  const Box3 inner = intersect(box, hole);
  if (inner.empty()) return {box};
  std::vector<Box3> parts;
  Box3 rest = box;
  for (int axis = 0; axis < 3; ++axis) {
    Box3 below = rest;
    Box3 above = rest;
    rest.lo[axis] = below.hi[axis] = inner.lo[axis];
    rest.hi[axis] = above.lo[axis] = inner.hi[axis];
    if (!below.empty()) parts.push_back(below);
    if (!above.empty()) parts.push_back(above);
  }
  return parts;
}

std::vector<Box3> split(const Box3& box, std::int64_t cells) {
  if (box.empty()) return {};
  Index3 block;
  for (int axis = 2; axis >= 0; --axis) {
    block[axis] = std::clamp<std::int64_t>(cells, 1, box.extent(axis));
    cells /= box.extent(axis);
  }
  std::vector<Box3> parts = split(Box3{{}, extents(box)}, block);
  for (Box3& part : parts) part = shift(part, box.lo);
  return parts;
}

std::vector<Box3> split(const Box3& box, const Index3& block) {
  std::vector<Box3> parts;
  for (const Image& image : images(box, block)) parts.push_back(shift(image.box, image.shift));
  return parts;
}

std::vector<Image> images(const Box3& region, const Index3& extent) {
  const Box3 domain{{}, extent};
  if (region.empty() || domain.empty()) return {};
  if (covers(domain, region)) return {{region, {}}};
  Index3 first;
  for (int axis = 0; axis < 3; ++axis) {
    first[axis] = floor_divide(region.lo[axis], extent[axis]) * extent[axis];
  }
  std::vector<Image> result;
  for (Index3 at = first; at[0] < region.hi[0]; at[0] += extent[0]) {
    for (at[1] = first[1]; at[1] < region.hi[1]; at[1] += extent[1]) {
      for (at[2] = first[2]; at[2] < region.hi[2]; at[2] += extent[2]) {
        result.push_back({intersect(shift(region, negate(at)), domain), at});
      }
    }
  }
  return result;
}

std::string describe(const Index3& extent, int axes) {
  std::string text = std::to_string(extent[0]);
  for (int axis = 1; axis < axes; ++axis) text += " x " + std::to_string(extent[axis]);
  return text;
}

std::string describe_cell(const Index3& cell, int axes) {
  std::string text;
  for (int axis = 0; axis < axes; ++axis)
    text += fmt::format("{}{}", axis > 0 ? ", " : "(", cell[axis]);
  return text + ')';
}

}  // namespace spillway::detail
