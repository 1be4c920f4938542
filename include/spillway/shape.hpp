#pragma once

#include "spillway/detail/kernel/std.hpp"
#include "spillway/kernel.hpp"

namespace spillway {

/// A position in an array of `N` axes. Arrays are in C order: the last axis is contiguous.
template <int N>
class Index {
  static_assert(N >= 1 && N <= 3, "Spillway's arrays have one, two or three axes.");

 public:
  constexpr Index() = default;

  template <std::integral... Coordinates>
    requires(sizeof...(Coordinates) == N)
  // NOLINTNEXTLINE(google-explicit-constructor): `{4, 5, 6}` is an index.
  SPILLWAY_HOST_DEVICE constexpr Index(Coordinates... coordinates)
      : at_{static_cast<std::int64_t>(coordinates)...} {}

  SPILLWAY_HOST_DEVICE constexpr std::int64_t& operator[](int axis) { return at_[axis]; }
  SPILLWAY_HOST_DEVICE constexpr std::int64_t operator[](int axis) const { return at_[axis]; }

  SPILLWAY_HOST_DEVICE friend constexpr bool operator==(const Index& a, const Index& b) {
    for (int axis = 0; axis < N; ++axis) {
      if (a[axis] != b[axis]) return false;
    }
    return true;
  }

 private:
  std::int64_t at_[N] = {};
};

/// The number of cells along each axis.
template <int N>
using Shape = Index<N>;

/// The cells from `lo` up to, but not including, `hi`.
template <int N>
struct Box {
  Index<N> lo;
  Index<N> hi;

  [[nodiscard]] SPILLWAY_HOST_DEVICE constexpr std::int64_t extent(int axis) const {
    return hi[axis] > lo[axis] ? hi[axis] - lo[axis] : 0;
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE constexpr std::int64_t volume() const {
    std::int64_t cells = 1;
    for (int axis = 0; axis < N; ++axis) cells *= extent(axis);
    return cells;
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE constexpr bool empty() const {
    for (int axis = 0; axis < N; ++axis) {
      if (hi[axis] <= lo[axis]) return true;
    }
    return false;
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE constexpr bool contains(const Index<N>& cell) const {
    for (int axis = 0; axis < N; ++axis) {
      if (cell[axis] < lo[axis] || cell[axis] >= hi[axis]) return false;
    }
    return true;
  }

  SPILLWAY_HOST_DEVICE friend constexpr bool operator==(const Box& a, const Box& b) {
    return a.lo == b.lo && a.hi == b.hi;
  }
};

namespace detail {

// Below the public templates everything has three axes; the missing ones, at the end, have one
// cell.
using Index3 = Index<3>;
using Box3 = Box<3>;

template <int To, int From>
SPILLWAY_HOST_DEVICE constexpr Index<To> with_axes(const Index<From>& index, std::int64_t missing) {
  Index<To> result;
  for (int axis = 0; axis < To; ++axis) result[axis] = axis < From ? index[axis] : missing;
  return result;
}

template <int To, int From>
constexpr Box<To> with_axes(const Box<From>& box) {
  return {with_axes<To>(box.lo, 0), with_axes<To>(box.hi, 1)};
}

}  // namespace detail
}  // namespace spillway
