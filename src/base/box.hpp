#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "spillway/detail/host/call.hpp"
#include "spillway/shape.hpp"

namespace spillway::detail {

template <class T>
constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

constexpr std::int64_t floor_divide(std::int64_t value, std::int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

[[nodiscard]] Box3 intersect(const Box3& a, const Box3& b);
[[nodiscard]] Box3 bounds(const Box3& a, const Box3& b);
[[nodiscard]] Box3 grow(const Box3& box, const Margin& margin);
[[nodiscard]] Box3 shift(const Box3& box, const Index3& by);
[[nodiscard]] Index3 negate(const Index3& index);
[[nodiscard]] Index3 extents(const Box3& box);
[[nodiscard]] Index3 larger(const Index3& a, const Index3& b);
[[nodiscard]] Margin larger(const Margin& a, const Margin& b);
[[nodiscard]] bool covers(const Box3& outer, const Box3& inner);

/// The part of `box` in the planes from `begin` up to `end` of `axis`.
[[nodiscard]] Box3 planes(const Box3& box, std::int64_t begin, std::int64_t end, int axis = 0);

/// At most six disjoint boxes that make up `box` without `hole`.
[[nodiscard]] std::vector<Box3> subtract(const Box3& box, const Box3& hole);

/// Cuts `box`, in C order, into boxes of at most `cells` cells that are each contiguous in it.
[[nodiscard]] std::vector<Box3> split(const Box3& box, std::int64_t cells);

/// Cuts `box` along a grid of blocks of the shape `block` that starts at the origin.
[[nodiscard]] std::vector<Box3> split(const Box3& box, const Index3& block);

/// Cells of a domain that stand at `box + shift` in its endless periodic repetition.
struct Image {
  Box3 box;
  Index3 shift;
};

/// The cells of the domain `[0, extent)` that `region` covers, repetition by repetition.
[[nodiscard]] std::vector<Image> images(const Box3& region, const Index3& extent);

/// `4 x 5`, for the first `axes` axes.
[[nodiscard]] std::string describe(const Index3& extent, int axes);

/// `(4, 5)`, for the first `axes` axes.
[[nodiscard]] std::string describe_cell(const Index3& cell, int axes);

}  // namespace spillway::detail
