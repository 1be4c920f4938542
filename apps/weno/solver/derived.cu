#include "weno/solver/derived.hpp"

#include "spillway/fetch.hpp"
#include "spillway/launch.hpp"
#include "weno/output/snapshot.hpp"
#include "weno/solver/slopes.hpp"

namespace spillway::weno {
namespace {

template <class V>
SPILLWAY_HOST_DEVICE V pressure_of(const State<V>& q, V gamma) {
  return (gamma - 1) * (q[energy] - twice_kinetic(q, 1 / q[mass]) / 2);
}

template <int N>
struct PictureField {
  Slopes slopes;
  Picture::Field field;
  int across;
  double gamma;

  template <class Stencil>
  [[gnu::noinline]] SPILLWAY_HOST_DEVICE float operator()(const Stencil& q,
                                                          const Cell& cell) const {
    if (field == Picture::Field::vorticity) {
      return static_cast<float>(slopes.vorticity<N>(q, cell)[across]);
    }
    const auto here = state_from<N, double>([&](int k) { return along<N>(q[k], 0, 0); });
    if (field == Picture::Field::density) return static_cast<float>(here[mass]);
    if (field == Picture::Field::pressure) return static_cast<float>(pressure_of(here, gamma));
    double squares = 0;
    for (int axis = 0; axis < N; ++axis) {
      double density[5];
      for (int s = 0; s < 5; ++s) density[s] = along<N>(q[mass], axis, s - 2);
      const double slope = slopes.of(density, cell, axis);
      squares += slope * slope;
    }
    return static_cast<float>(std::sqrt(squares));
  }
};

}  // namespace

template <class T, int N>
void write_primitives(const Fields<T, N>& q, const Gas& gas, Hdf5File& file) {
  using Vector = std::array<T, 3>;
  Array<Vector, N> velocity(q[0], q[0].shape());
  Array<T, N> pressures(q[0], q[0].shape());
  const auto gamma = static_cast<T>(gas.gamma);
  for_each("primitives", write(velocity), write(pressures), read(q),
           SPILLWAY_KERNEL((Vector& v, T& p, const std::array<T, N + 2>& fields) {
             State<T> state{};
             for (int k = 0; k <= N; ++k) state[k] = fields[k];
             state[energy] = fields[N + 1];
             for (int axis = 0; axis < N; ++axis) v[axis] = state[momentum + axis] / state[mass];
             p = pressure_of(state, gamma);
           }));
  file.write(density_dataset, q[mass]);
  file.write(velocity_dataset, velocity);
  file.write(pressure_dataset, pressures);
}

template <class T, int N>
Future<std::vector<float>> slice_of(const Fields<T, N>& q, const Physics& physics,
                                    const Picture& picture, const Cell& step) {
  Cell first = {0, 0, 0};
  Cell end = physics.grid.cells;
  first[picture.axis] = picture.index;
  end[picture.axis] = picture.index + 1;
  const Box<N> slice{index_of<N>(first), index_of<N>(end)};
  const PictureField<N> field{Slopes(physics.grid), picture.field, picture.axis, physics.gas.gamma};
  Array<float, N> values(q[0], q[0].shape());
  for_each("picture", slice, write(values), read(q, star<2>, edges_of(physics.grid)), position,
           SPILLWAY_KERNEL((float& value, auto around, Index<N> index) {
             value = field(around, cell_of(index));
           }));
  return fetch(values, slice, index_of<N>(step));
}

#define INSTANCE(T, N)                                                                    \
  template void write_primitives<T, N>(const Fields<T, N>&, const Gas&, Hdf5File&);       \
  template Future<std::vector<float>> slice_of<T, N>(const Fields<T, N>&, const Physics&, \
                                                     const Picture&, const Cell&);
WENO_FOR_EVERY_FLOW(INSTANCE)
#undef INSTANCE

}  // namespace spillway::weno
