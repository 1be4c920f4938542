#include "io/chunks.hpp"

#include <algorithm>
#include <utility>

namespace spillway::detail {
namespace {

/// The places in the grid of the chunks that `box` meets.
Box3 places_in_grid(const Box3& box, const Index3& shape) {
  Box3 places;
  for (int axis = 0; axis < 3 && !box.empty(); ++axis) {
    places.lo[axis] = box.lo[axis] / shape[axis];
    places.hi[axis] = divide_up(box.hi[axis], shape[axis]);
  }
  return places;
}

}  // namespace

Chunks::Chunks(const Index3& array, const Index3& chunk, std::size_t bytes_of_cell, Codec code)
    : extent(array),
      shape(larger(intersect({{}, array}, {{}, chunk}).hi, {1, 1, 1})),
      cell_bytes(bytes_of_cell),
      codec(std::move(code)) {}

std::size_t Chunks::most_bytes_of(const Box3& box) const {
  return Dense{intersect({{}, shape}, {{}, extents(box)}), cell_bytes}.bytes();
}

std::int64_t Chunks::number_at(const Index3& cell) const {
  std::int64_t number = 0;
  for (int axis = 0; axis < 3; ++axis) {
    number = number * divide_up(extent[axis], shape[axis]) + cell[axis] / shape[axis];
  }
  return number;
}

Box3 Chunks::chunk_at(const Index3& cell) const {
  return chunk_in(shift({{}, {1, 1, 1}}, cell), 0);
}

std::int64_t Chunks::count_in(const Box3& box) const { return places_in_grid(box, shape).volume(); }

Box3 Chunks::chunk_in(const Box3& box, std::int64_t i) const {
  const Box3 places = places_in_grid(box, shape);
  Box3 chunk;
  for (int axis = 2; axis >= 0; --axis) {
    const std::int64_t count = std::max<std::int64_t>(places.extent(axis), 1);
    chunk.lo[axis] = (places.lo[axis] + i % count) * shape[axis];
    chunk.hi[axis] = std::min(chunk.lo[axis] + shape[axis], extent[axis]);
    i /= count;
  }
  return chunk;
}

}  // namespace spillway::detail
