#pragma once

// How cells are dealt out to thread blocks. On the GPU every array has planes, rows and columns:
// the axes that it lacks come first, and have one cell.

#include "spillway/detail/kernel/geometry.hpp"

namespace spillway::detail::cuda {

inline constexpr int warp_threads = 32;
inline constexpr unsigned whole_warp = 0xFFFFFFFFU;

SPILLWAY_HOST_DEVICE constexpr std::int64_t parts(std::int64_t cells, std::int64_t each) {
  return (cells + each - 1) / each;
}

SPILLWAY_HOST_DEVICE constexpr int at_most(std::int64_t count, int most) {
  return count < most ? static_cast<int>(count) : most;
}

/// The position in an array of `N` axes that a plane, a row and a column stand for.
template <int N>
SPILLWAY_HOST_DEVICE constexpr Index<N> native(const Index3& cell) {
  Index<N> index;
  for (int axis = 0; axis < N; ++axis) index[axis] = cell[axis + 3 - N];
  return index;
}

/// A cell, and its offset from the pointers of the operands.
struct Place {
  Index3 cell;
  std::int64_t offset;
};

/// Some cells of a piece.
struct Region {
  Place first;
  Index3 extent;
  Index3 stride;

  static Region of(const Geometry& geometry, int axes) {
    Region region{{{}, 0}, {1, 1, 1}, {0, 0, 1}};
    for (int axis = 0; axis < axes; ++axis) {
      const int own = axis + 3 - axes;
      region.first.cell[own] = geometry.box.lo[axis];
      region.extent[own] = geometry.box.extent(axis);
      if (own < 2) region.stride[own] = geometry.stride[axis];
    }
    return region;
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE Place at(const Index3& step) const {
    return {{first.cell[0] + step[0], first.cell[1] + step[1], first.cell[2] + step[2]},
            first.offset + step[0] * stride[0] + step[1] * stride[1] + step[2]};
  }

  /// `place`, `by` cells further along `Axis`.
  template <int Axis>
  [[nodiscard]] SPILLWAY_HOST_DEVICE Place moved(Place place, std::int64_t by) const {
    place.cell[Axis] += by;
    place.offset += Axis == 2 ? by : by * stride[Axis];
    return place;
  }

  /// The cells from `begin` up to `end` along `axis`, counted from its first.
  [[nodiscard]] Region slice(int axis, std::int64_t begin, std::int64_t end) const {
    Index3 step;
    step[axis] = begin;
    Region part{at(step), extent, stride};
    part.extent[axis] = end - begin;
    return part;
  }

  [[nodiscard]] std::int64_t volume() const { return extent[0] * extent[1] * extent[2]; }
};

/// Divides numbers below 2^31 by multiplying (Granlund and Montgomery, 1994).
class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(std::uint64_t value)
      : value_(static_cast<unsigned>(value)),
        shift_(std::bit_width(value - 1)),
        factor_(
            static_cast<unsigned>((((std::uint64_t{1} << shift_) - value) << 32U) / value + 1)) {}

  /// Leaves the quotient in `number` and returns the remainder.
  SPILLWAY_HOST_DEVICE unsigned take(unsigned& number) const {
    const unsigned whole = number;
    number = (static_cast<unsigned>((std::uint64_t{whole} * factor_) >> 32U) + whole) >> shift_;
    return whole - number * value_;
  }

 private:
  unsigned value_ = 1;
  unsigned shift_ = 0;
  unsigned factor_ = 1;
};

/// Blocks along three axes, numbered in C order.
class Grid {
 public:
  Grid() = default;
  Grid(const Index3& items, const Index3& each)
      : down_(parts(items[1], each[1])),
        across_(parts(items[2], each[2])),
        size_(static_cast<unsigned>(parts(items[0], each[0]) * parts(items[1], each[1]) *
                                    parts(items[2], each[2]))) {}

  [[nodiscard]] SPILLWAY_HOST_DEVICE unsigned size() const { return size_; }

  [[nodiscard]] SPILLWAY_HOST_DEVICE Index3 at(unsigned block) const {
    const unsigned across = across_.take(block);
    const unsigned down = down_.take(block);
    return {block, down, across};
  }

 private:
  Divisor down_;
  Divisor across_;
  unsigned size_ = 0;
};

/// Gives each block a box of items, of a shape that leaves few of its lanes idle.
class Tiling {
 public:
  Tiling() = default;

  /// A block has `lanes` items, and at most `widest` of one row. Both are powers of two.
  Tiling(const Index3& items, std::int64_t lanes, std::int64_t widest) : items_(items) {
    const auto covering = [](std::uint64_t count) {
      return static_cast<std::int64_t>(std::bit_ceil(count));
    };
    std::int64_t across = least_of(widest, covering(items[2]));
    while (across > warp_threads && 8 * parts(items[2], across) * across > 9 * items[2]) {
      across /= 2;
    }
    const std::int64_t down = least_of(lanes / across, covering(items[1]));
    const std::int64_t deep = least_of(lanes / across / down, covering(items[0]));
    across = lanes / down / deep;
    const Index3 shape{deep, down, across};
    for (int axis = 0; axis < 3; ++axis) bits_[axis] = std::countr_zero<std::uint64_t>(shape[axis]);
    grid_ = {items, shape};
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE unsigned blocks() const { return grid_.size(); }

  [[nodiscard]] SPILLWAY_HOST_DEVICE Index3 item(unsigned block, unsigned lane) const {
    Index3 item = grid_.at(block);
    SPILLWAY_UNROLL
    for (int axis = 2; axis >= 0; --axis) {
      item[axis] = (item[axis] << bits_[axis]) + (lane & ((1U << bits_[axis]) - 1));
      lane >>= bits_[axis];
    }
    return item;
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE bool has(const Index3& item) const {
    return item[0] < items_[0] && item[1] < items_[1] && item[2] < items_[2];
  }

 private:
  Index3 items_;
  unsigned bits_[3] = {};
  Grid grid_;
};

}  // namespace spillway::detail::cuda
