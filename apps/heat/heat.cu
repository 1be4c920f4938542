#include "heat/heat.hpp"

#include <cmath>
#include <numbers>

#include "spillway/launch.hpp"
#include "spillway/reduce.hpp"

namespace spillway::heat {
namespace {

constexpr double two_pi = 2 * std::numbers::pi;

template <int N>
SPILLWAY_HOST_DEVICE double sine_at(const Index<N>& cell, const Shape<N>& shape) {
  double value = 1;
  for (int axis = 0; axis < N; ++axis) {
    value *=
        std::sin(two_pi * static_cast<double>(cell[axis]) / static_cast<double>(shape[axis]) + 1);
  }
  return value;
}

template <class T, class Edges>
Array<T, 1> step(const Array<T, 1>& u, T alpha, const Edges& edges) {
  return map("heat", read(u, star<1>, edges),
             SPILLWAY_KERNEL((auto t) { return t(0) + alpha * (t(-1) + t(1) - 2 * t(0)); }));
}

template <class T, class Edges>
Array<T, 2> step(const Array<T, 2>& u, T alpha, const Edges& edges) {
  return map("heat", read(u, star<1>, edges), SPILLWAY_KERNEL((auto t) {
               return t(0, 0) + alpha * (t(-1, 0) + t(1, 0) + t(0, -1) + t(0, 1) - 4 * t(0, 0));
             }));
}

template <class T, class Edges>
Array<T, 3> step(const Array<T, 3>& u, T alpha, const Edges& edges) {
  return map("heat", read(u, star<1>, edges), SPILLWAY_KERNEL((auto t) {
               const T around =
                   t(-1, 0, 0) + t(1, 0, 0) + t(0, -1, 0) + t(0, 1, 0) + t(0, 0, -1) + t(0, 0, 1);
               return t(0, 0, 0) + alpha * (around - 6 * t(0, 0, 0));
             }));
}

struct AsDouble {
  SPILLWAY_HOST_DEVICE double operator()(double value) const { return value; }
};

}  // namespace

template <class T, int N>
Array<T, N> Heat<T, N>::sine(Runtime& runtime, const Shape<N>& shape) {
  return generate("sine", runtime, shape, SPILLWAY_KERNEL((Index<N> cell) {
                    return static_cast<T>(sine_at(cell, shape));
                  }));
}

template <class T, int N>
void Heat<T, N>::advance(Array<T, N>& u, std::int64_t steps, T alpha, Boundary boundary) {
  Edge edge = boundary == Boundary::periodic ? periodic : clamp;
  if (boundary == Boundary::mirror) edge = mirror;
  for (std::int64_t i = 0; i < steps; ++i) {
    u = boundary == Boundary::zero ? step(u, alpha, constant(0)) : step(u, alpha, edge);
  }
}

template <class T, int N>
Summary Heat<T, N>::summarise(const Array<T, N>& u) {
  return {min("min", read(u), AsDouble{}), max("max", read(u), AsDouble{}), sum(u)};
}

template <class T, int N>
Future<double> Heat<T, N>::error_of_sine(const Array<T, N>& u, std::int64_t steps, double alpha) {
  const Shape<N> shape = u.shape();
  double loss = 0;  // Of one step: the sine is an eigenvector of the discrete Laplacian.
  for (int axis = 0; axis < N; ++axis) {
    loss += 4 * alpha * std::pow(std::sin(std::numbers::pi / static_cast<double>(shape[axis])), 2);
  }
  const double decay = std::exp(static_cast<double>(steps) * std::log1p(-loss));
  return max("error", read(u), position, SPILLWAY_KERNEL((T value, Index<N> cell) {
               return std::fabs(value - decay * sine_at(cell, shape));
             }));
}

template struct Heat<float, 1>;
template struct Heat<float, 2>;
template struct Heat<float, 3>;
template struct Heat<double, 1>;
template struct Heat<double, 2>;
template struct Heat<double, 3>;

}  // namespace spillway::heat
