#pragma once

// The library's own kernels, on cells of any size. Both devices run them one item at a time.

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "spillway/detail/host/call.hpp"
#include "spillway/detail/kernel/fold.hpp"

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

/// Copies those of `cells` that lie in the box to their places in a list.
struct Gather {
  Geometry geometry;
  const std::byte* data = nullptr;
  std::size_t cell_bytes = 0;
  const Index3* cells = nullptr;
  std::int64_t count = 0;
  Word* list = nullptr;

  SPILLWAY_HOST_DEVICE void run(std::int64_t item) const {
    if (!geometry.box.contains(cells[item])) return;
    const std::size_t words = (cell_bytes - 1) / sizeof(Word) + 1;
    copy_cell(reinterpret_cast<std::byte*>(list + item * words),
              data + geometry.offset(cells[item]) * cell_bytes, cell_bytes);
  }
};

}  // namespace spillway::detail
