#include "weno/solver/regrid.hpp"

#include <algorithm>
#include <cmath>

#include "spillway/launch.hpp"
#include "spillway/mapping.hpp"
#include "weno/solver/tiles.hpp"

namespace spillway::weno {
namespace {

Between between(const Positions& from, double position, bool periodic) {
  const std::vector<double>& centres = from.centres;
  const double length = from.faces.back() - from.faces[0];
  if (periodic) position -= length * std::floor((position - centres[0]) / length);
  const auto one =
      std::max<std::int64_t>(std::ranges::upper_bound(centres, position) - centres.begin(), 1) - 1;
  const bool last = one + 1 == std::ssize(centres);
  if (last && !periodic) return {one, one, 0};
  const double next = last ? centres[0] + length : centres[one + 1];
  return {one, last ? 0 : one + 1, std::max(position - centres[one], 0.0) / (next - centres[one])};
}

/// A new array of `shape`, with the cells that both have.
template <int N>
Array<double, N> resized(Runtime& runtime, const Array<double, N>& values, const Cell& shape,
                         const Layout& layout) {
  Array<double, N> result(runtime, index_of<N>(shape), layout);
  Box<N> both = values.domain();
  for (int axis = 0; axis < N; ++axis)
    both.hi[axis] = std::min(both.hi[axis], result.shape()[axis]);
  for_each("resize", both, write(result), read(values, at(Index<N>{})),
           SPILLWAY_KERNEL((double& to, double from) { to = from; }));
  return result;
}

template <int Axis, int N>
Array<double, N> resampled(const Array<double, N>& values, const std::vector<Between>& places) {
  Array<double, N> result(values, values.shape());
  for_each_tile(
      "interpolate", write(result), read(values), table(places), whole_lines<N - 1 - Axis>,
      [](const Tile<N>& tile, const auto& to, const auto& from, auto line) {
        run_task(tile, Resample{lattice_of(tile, to), Axis, line.data(), from.data, to.data});
      });
  return result;
}

}  // namespace

// The old and the new cells share an array that holds either, and one axis is done at a time.
template <int N>
Array<double, N> regridded(Runtime& runtime, const Array<double, N>& values,
                           const std::array<Positions, 3>& from, const Grid& grid,
                           const Layout& layout) {
  Cell room = grid.cells;
  std::array<std::vector<Between>, 3> places;
  for (int axis = 0; axis < N; ++axis) {
    room[axis] = std::max(room[axis], std::ssize(from[axis].centres));
    places[axis].resize(room[axis]);
    for (std::int64_t i = 0; i < grid.cells[axis]; ++i)
      places[axis][i] = between(from[axis], grid.centre(axis, i), grid.periodic[axis]);
  }
  Array<double, N> work = resampled<0>(resized(runtime, values, room, {}), places[0]);
  if constexpr (N > 1) work = resampled<1>(work, places[1]);
  if constexpr (N > 2) work = resampled<2>(work, places[2]);
  return resized(runtime, work, grid.cells, layout);
}

#define INSTANCE(N)                                                                 \
  template Array<double, N> regridded(Runtime&, const Array<double, N>&,            \
                                      const std::array<Positions, 3>&, const Grid&, \
                                      const Layout&);
INSTANCE(1)
INSTANCE(2)
INSTANCE(3)
#undef INSTANCE

}  // namespace spillway::weno
