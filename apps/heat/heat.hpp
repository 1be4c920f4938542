#pragma once

#include <cstdint>

#include "spillway/array.hpp"
#include "spillway/future.hpp"

namespace spillway::heat {

enum class Boundary : std::uint8_t { periodic, clamp, mirror, zero };

struct Summary {
  Future<double> min;
  Future<double> max;
  Future<double> sum;
};

/// The heat equation on `N` axes, for `T` of float or double.
template <class T, int N>
struct Heat {
  /// The product of `sin(2 pi i / n + 1)` over the axes. With periodic edges it keeps its shape.
  static Array<T, N> sine(Runtime& runtime, const Shape<N>& shape);

  /// Each step is `u + alpha * (sum of the 2 N neighbours - 2 N u)`.
  static void advance(Array<T, N>& u, std::int64_t steps, T alpha, Boundary boundary);

  static Summary summarise(const Array<T, N>& u);

  /// The largest distance of `u` from what `steps` periodic steps make of `sine`, exactly.
  static Future<double> error_of_sine(const Array<T, N>& u, std::int64_t steps, double alpha);
};

}  // namespace spillway::heat
