#pragma once

// From pixels to responses in one kernel. All sums are integers, so tiles change no bit.

#include <cmath>
#include <type_traits>

#include "corners/detect.hpp"
#include "spillway/teams.hpp"
#include "spillway/view.hpp"

namespace spillway::corners {

/// A team makes a square of responses. `Radius` is 1 for Sobel's gradients and 4 for boxes.
template <class Pixel, int Radius>
struct Response {
  static constexpr int side = 32;
  static constexpr int run = 8;  ///< Windows that one thread slides over.

  using Number = std::conditional_t<sizeof(Pixel) == 1, std::int16_t, std::int32_t>;
  struct alignas(2 * sizeof(Number)) Pair {
    Number x;
    Number y;
  };
  struct Products {
    std::int64_t xx;
    std::int64_t xy;
    std::int64_t yy;
  };

  View<const Pixel, 2> image;
  View<float, 2> out;
  Box<2> tile;
  Shape<2> shape;
  int window;
  bool harris;

  /// The side of a team's gradients, made odd so that their rows start in different banks.
  [[nodiscard]] SPILLWAY_HOST_DEVICE int pitch() const { return (side + window - 1) | 1; }
  [[nodiscard]] SPILLWAY_HOST_DEVICE std::size_t sums_bytes() const {
    return sizeof(Products) * pitch() * (side + 1);
  }

  [[nodiscard]] Teams teams() const {
    return {((tile.extent(0) - 1) / side + 1) * ((tile.extent(1) - 1) / side + 1), 160,
            sums_bytes() + sizeof(Pair) * pitch() * pitch()};
  }

  SPILLWAY_HOST_DEVICE void operator()(const Team& team) const {
    const auto across = static_cast<unsigned>((tile.extent(1) - 1) / side + 1);
    const auto number = static_cast<unsigned>(team.number());
    const Index<2> first{tile.lo[0] + number / across * std::int64_t{side},
                         tile.lo[1] + number % across * std::int64_t{side}};
    const int rows = static_cast<int>(std::min<std::int64_t>(tile.hi[0] - first[0], +side));
    const int columns = static_cast<int>(std::min<std::int64_t>(tile.hi[1] - first[1], +side));
    auto* const sums = team.shared<Products>();
    auto* const gradients = team.shared<Pair>(sums_bytes());
    find_gradients(team, {first[0] - window / 2, first[1] - window / 2}, rows + window - 1,
                   columns + window - 1, gradients);

    team.each(side / run, rows + window - 1, [&](int part, int row) {
      slide(
          part, columns,
          [&](int column) {
            const Pair g = gradients[row * pitch() + column];
            return Products{std::int64_t{g.x} * g.x, std::int64_t{g.x} * g.y,
                            std::int64_t{g.y} * g.y};
          },
          [&](int column, const Products& sum) { sums[row * (side + 1) + column] = sum; });
    });
    // As in OpenCV, a step from black to white has a gradient of 1, and windows are averaged.
    const double step =
        (Radius == 1 ? 4 : Radius * (2 * Radius + 1)) * (sizeof(Pixel) == 1 ? 255. : 65535.);
    const double scale = 1 / (step * step * window * window);
    float* const corner = &out[first];
    team.each(side / run, columns, [&](int part, int column) {
      slide(
          part, rows, [&](int row) { return sums[row * (side + 1) + column]; },
          [&](int row, const Products& sum) {
            corner[row * out.stride[0] + column] = response(sum, scale);
          });
    });
  }

 private:
  SPILLWAY_HOST_DEVICE static constexpr int smoothing(int d) {
    return Radius == 1 && d == 0 ? 2 : 1;
  }
  SPILLWAY_HOST_DEVICE static constexpr int sign(int d) {
    return (d > 0 ? 1 : 0) - (d < 0 ? 1 : 0);
  }

  /// Beyond a face the products are mirrored, but the mirrored pixels' gradient points the other
  /// way.
  [[nodiscard]] SPILLWAY_HOST_DEVICE int direction(std::int64_t position, int axis) const {
    const auto at = static_cast<int>(position);
    const auto last = static_cast<int>(shape[axis] - 1);
    if (at >= 0 && at <= last) return 1;
    return ((at < 0 ? last - at : at) / last & 1) != 0 ? -1 : 1;
  }

  /// Down the columns and then along the rows. The first step borrows the room of the sums.
  SPILLWAY_HOST_DEVICE void find_gradients(const Team& team, const Index<2>& first, int rows,
                                           int columns, Pair* gradients) const {
    auto* const halves = team.shared<Pair>();
    const int width = columns + 2 * Radius;
    const int stride = pitch();
    const Pixel* const pixels = &image(first[0], first[1] - Radius);
    team.each(rows, width, [&](int row, int column) {
      int x = 0;
      int y = 0;
      SPILLWAY_UNROLL
      for (int d = -Radius; d <= Radius; ++d) {
        const int pixel = pixels[(row + d) * image.stride[0] + column];
        x += smoothing(d) * pixel;
        y += sign(d) * pixel;
      }
      halves[row * width + column] = {static_cast<Number>(x), static_cast<Number>(y)};
    });
    team.each(rows, columns, [&](int row, int column) {
      int x = 0;
      int y = 0;
      SPILLWAY_UNROLL
      for (int d = -Radius; d <= Radius; ++d) {
        const Pair half = halves[row * width + column + Radius + d];
        x += sign(d) * half.x;
        y += smoothing(d) * half.y;
      }
      gradients[row * stride + column] = {static_cast<Number>(x), static_cast<Number>(y)};
    });
    if (first[0] >= 0 && first[1] >= 0 && first[0] + rows <= shape[0] &&
        first[1] + columns <= shape[1])
      return;
    team.each(rows, columns, [&](int row, int column) {
      Number& x = gradients[row * stride + column].x;
      x = static_cast<Number>(x * direction(first[0] + row, 0) * direction(first[1] + column, 1));
    });
  }

  /// Calls `put(i, sum)` for each `i` of one run, with the sum of a window of `get` from `i` on.
  template <class Get, class Put>
  SPILLWAY_HOST_DEVICE void slide(int part, int count, const Get& get, const Put& put) const {
    const int first = part * run;
    if (first >= count) return;
    Products sum{};
    const auto add = [&](const Products& more) {
      sum = {sum.xx + more.xx, sum.xy + more.xy, sum.yy + more.yy};
    };
    for (int i = first; i < first + window - 1; ++i) add(get(i));
    for (int i = first; i < first + run && i < count; ++i) {
      add(get(i + window - 1));
      put(i, sum);
      const Products oldest = get(i);
      add({-oldest.xx, -oldest.xy, -oldest.yy});
    }
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE float response(const Products& sum, double scale) const {
    const auto a = static_cast<double>(sum.xx);
    const auto b = static_cast<double>(sum.xy);
    const auto c = static_cast<double>(sum.yy);
    if (harris)
      return static_cast<float>((a * c - b * b - 0.04 * (a + c) * (a + c)) * scale * scale);
    return static_cast<float>(((a + c) - std::sqrt((a - c) * (a - c) + 4 * b * b)) * (scale / 2));
  }
};

}  // namespace spillway::corners
