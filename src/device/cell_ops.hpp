#pragma once

// The library's own kernels, on cells of any size. Both devices run them one item at a time.

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "base/point.hpp"
#include "spillway/detail/host/call.hpp"
#include "spillway/detail/kernel/operands.hpp"

namespace spillway::detail {

/// Cells whose size is a multiple of a word are aligned to it, as their buffers are.
SPILLWAY_HOST_DEVICE inline void copy_cell(std::byte* to, const std::byte* from,
                                           std::size_t bytes) {
#ifdef __CUDA_ARCH__
  if (bytes % 4 == 0) {
    for (std::size_t i = 0; i < bytes / 4; ++i) {
      reinterpret_cast<std::uint32_t*>(to)[i] = reinterpret_cast<const std::uint32_t*>(from)[i];
    }
    return;
  }
#endif
  std::memcpy(to, from, bytes);
}

/// Writes the cells beyond the faces of some arrays of one shape, by the faces' rules.
struct EdgeFill {
  static constexpr int most_arrays = 8;

  Geometry geometry;
  std::byte* data[most_arrays] = {};  ///< The cell `geometry.box.lo` of each array.
  int arrays = 0;
  std::size_t cell_bytes = 0;
  Index3 extent;
  AxisRules rules[3];
  const std::byte* constants = nullptr;  ///< By axis and side.
  Box3 slabs[6];
  int slab_count = 0;

  SPILLWAY_HOST_DEVICE void run(const Index3& cell) const {
    Index3 source;
    const std::byte* constant = nullptr;
    for (int axis = 0; axis < 3; ++axis) {
      source[axis] = fold(cell[axis], extent[axis], rules[axis]);
      if (is_constant(source[axis])) {
        constant = constants + (2 * axis + (source[axis] == high_constant ? 1 : 0)) * cell_bytes;
        source[axis] = cell[axis];
      }
    }
    const auto size = static_cast<std::int64_t>(cell_bytes);
    const std::int64_t to = geometry.offset(cell) * size;
    const std::int64_t from = geometry.offset(source) * size;
    if (constant == nullptr && cell_bytes == 8) return copy_all<std::uint64_t>(to, from);
    if (constant == nullptr && cell_bytes == 4) return copy_all<std::uint32_t>(to, from);
    for (int k = 0; k < arrays; ++k) {
      copy_cell(data[k] + to, constant != nullptr ? constant : data[k] + from, cell_bytes);
    }
  }

  /// All the loads come first, so that they wait for memory together.
  template <class Unit>
  SPILLWAY_HOST_DEVICE void copy_all(std::int64_t to, std::int64_t from) const {
    Unit cells[most_arrays] = {};
    SPILLWAY_UNROLL
    for (int k = 0; k < most_arrays; ++k) {
      if (k < arrays)
        std::memcpy(&cells[k], __builtin_assume_aligned(data[k] + from, sizeof(Unit)),
                    sizeof(Unit));
    }
    SPILLWAY_UNROLL
    for (int k = 0; k < most_arrays; ++k) {
      if (k < arrays)
        std::memcpy(__builtin_assume_aligned(data[k] + to, sizeof(Unit)), &cells[k], sizeof(Unit));
    }
  }
};

/// Visits those of `points` that lie in the box. It copies their cells to their places in `list`,
/// or else adds their `values` to their cells.
struct PointVisit {
  Geometry geometry;
  std::byte* data = nullptr;
  std::size_t cell_bytes = 0;
  const Point* points = nullptr;
  std::int64_t count = 0;
  Word* list = nullptr;
  const std::byte* values = nullptr;
  std::size_t number_bytes = 0;
  bool real = false;

  SPILLWAY_HOST_DEVICE void run(std::int64_t item) const {
    const Index3 at = points[item].cell;
    if (!geometry.box.contains(at)) return;
    std::byte* cell = data + geometry.offset(at) * cell_bytes;
    if (values == nullptr) {
      const std::size_t words = (cell_bytes - 1) / sizeof(Word) + 1;
      return copy_cell(reinterpret_cast<std::byte*>(list + points[item].number * words), cell,
                       cell_bytes);
    }
    // The first point of a cell adds for all of them.
    if (item > 0 && points[item - 1].cell == at) return;
    for (; item < count && points[item].cell == at; ++item) {
      const std::byte* value = values + points[item].number * cell_bytes;
      switch (number_bytes) {
        case 1: add<std::uint8_t>(cell, value); break;
        case 2: add<std::uint16_t>(cell, value); break;
        case 4: real ? add<float>(cell, value) : add<std::uint32_t>(cell, value); break;
        default: real ? add<double>(cell, value) : add<std::uint64_t>(cell, value);
      }
    }
  }

  template <class T>
  SPILLWAY_HOST_DEVICE void add(std::byte* cell, const std::byte* value) const {
    for (std::size_t i = 0; i < cell_bytes / sizeof(T); ++i) {
      T& sum = reinterpret_cast<T*>(cell)[i];
      sum = storable(static_cast<T>(sum + reinterpret_cast<const T*>(value)[i]));
    }
  }
};

/// Copies cells between two frames, whose axes may be in different orders. The axes are those of
/// `to`, with any that it lacks put first.
struct Transposition {
  std::byte* to = nullptr;
  std::byte* from = nullptr;
  std::size_t cell_bytes = 0;
  Index3 extent{1, 1, 1};
  Index3 to_stride;  ///< In cells.
  Index3 from_stride;
  int rows_of_from = 2;  ///< The axis along which its cells follow each other.
};

}  // namespace spillway::detail
