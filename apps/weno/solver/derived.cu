#include "weno/solver/derived.hpp"

#include "spillway/fetch.hpp"
#include "spillway/launch.hpp"
#include "weno/numerics/picture_field.hpp"
#include "weno/output/snapshot.hpp"
#include "weno/solver/tiles.hpp"

namespace spillway::weno {

template <class T, int N>
void write_primitives(const Fields<T, N>& q, const Gas& gas, Hdf5File& file) {
  using Vector = std::array<T, 3>;
  Array<Vector, N> velocity(q[0], q[0].shape());
  Array<T, N> pressures(q[0], q[0].shape());
  const auto gamma = static_cast<T>(gas.gamma);
  for_each("primitives", write(velocity), write(pressures), read(q),
           SPILLWAY_KERNEL((Vector& v, T& p, const std::array<T, N + 2>& fields) {
             if (fields[mass] == 0) return;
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

template <int N>
void write_bodies(const Array<Site, N>& sites, Hdf5File& file) {
  file.write(body_dataset,
             map("bodies", read(sites), SPILLWAY_KERNEL((Site site) {
                   return static_cast<std::uint8_t>(site.is_solid() ? site.body() + 1 : 0);
                 })));
}

template void write_bodies(const Array<Site, 1>&, Hdf5File&);
template void write_bodies(const Array<Site, 2>&, Hdf5File&);
template void write_bodies(const Array<Site, 3>&, Hdf5File&);

template <class T, int N>
Future<std::vector<float>> slice_of(const Fields<T, N>& q, const Physics& physics,
                                    const Picture& picture, const Cell& step) {
  Cell first = {0, 0, 0};
  Cell end = physics.grid.cells;
  first[picture.axis] = picture.index;
  end[picture.axis] = picture.index + 1;
  const Box<N> slice{index_of<N>(first), index_of<N>(end)};
  Array<float, N> values(q[0], q[0].shape());
  for_each_tile(
      "picture", slice, write(values), read(q, star<2>, edges_of(physics.grid)),
      table(*physics.stations), any_axis,
      [grid = physics.grid, gas = physics.gas, field = picture.field, across = picture.axis](
          const Tile<N>& tile, const auto& to, const auto& from, auto stations) {
        const Block<T> block = Tables{{}, {}, stations}.block<T>(grid, tile, from);
        run_task(tile, PictureValues<T>{block, grid, gas, field, across, to.data});
      });
  return fetch(values, slice, index_of<N>(step));
}

#define INSTANCE(T, N)                                                                    \
  template void write_primitives<T, N>(const Fields<T, N>&, const Gas&, Hdf5File&);       \
  template Future<std::vector<float>> slice_of<T, N>(const Fields<T, N>&, const Physics&, \
                                                     const Picture&, const Cell&);
WENO_FOR_EVERY_FLOW(INSTANCE)
#undef INSTANCE

}  // namespace spillway::weno
