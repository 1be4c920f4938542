#include "weno/bodies/solids.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "spillway/copy.hpp"
#include "spillway/load.hpp"
#include "weno/bodies/marking.hpp"
#include "weno/bodies/surface.hpp"
#include "weno/case/stretch.hpp"
#include "weno/solver/line_sums.hpp"

namespace spillway::weno {
namespace {

constexpr std::size_t finding_words = sizeof(Findings) / sizeof(Word);

/// Empty for an expression.
template <int N>
Array<double, N> shape_from_file(Runtime& runtime, const Case& flow, const Body& body) {
  if (body.field) {
    return load<double, N>(
        runtime, body.field->path,
        {.dataset = body.field->dataset, .layout = layout_of(flow), .unpack = true});
  }
  if (!body.surface) return {};
  const Physics& physics = flow.physics;
  // It keeps the stations, which the grid points into.
  const auto reader = [surface = body.surface, grid = physics.grid, stations = physics.stations,
                       band = footing_of(physics).farthest()](const Box<N>& box, double* to) {
    surface->distances(grid, extent_of(box), band, to);
  };
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of std::function.
  return load_with<double>(runtime, index_of<N>(physics.grid.cells), reader, layout_of(flow));
}

template <int N>
Array<Site, N> shapes_of(Runtime& runtime, const Case& flow) {
  const Physics& physics = flow.physics;
  Array<Site, N> sites(runtime, index_of<N>(physics.grid.cells), layout_of(flow));
  for (int number = 0; const Body& body : physics.bodies) {
    const auto record = [&](const auto&... given) {
      for_each_tile(
          "shape", update(sites), table(physics.code), table(*physics.stations), given..., any_axis,
          [grid = physics.grid, number, shape = body.shape](
              const Tile<N>& tile, const auto& to, auto code, auto stations, const auto&... from) {
            AddShape task{lattice_of(tile, to),
                          grid.with(stations.data()),
                          number,
                          shape,
                          code.data(),
                          nullptr,
                          to.data};
            ((task.given = from.data), ...);
            run_task(tile, task);
          });
    };
    const Array<double, N> given = shape_from_file<N>(runtime, flow, body);
    given ? record(read(given)) : record();
    ++number;
  }
  return sites;
}

std::string body_at(const Physics& physics, Word name, const std::string& what) {
  return physics.bodies.at(~name % most_bodies).origin + ": " + what + ' ' +
         cell_text(physics.grid, static_cast<std::int64_t>(~name / most_bodies));
}

/// `words` has the solid cells' weight, and then each rank's findings.
Layup layup_of(const Physics& physics, const std::vector<Word>& words, double unit,
               Names& warnings) {
  std::array<Word, finding_words> largest{};
  for (std::size_t i = 0; i + 1 < words.size(); ++i)
    largest[i % finding_words] = std::max(largest[i % finding_words], words[i + 1]);
  const auto found = std::bit_cast<Findings>(largest);
  if (found.undefined != 0)
    throw Error(body_at(physics, found.undefined, "the shape is not a number in") +
                ". It must be one in every cell, so write sqrt(abs(x)) for sqrt(x).");
  // A dry run finds nothing, and smooth bodies need this much.
  Layup layup{.reach = std::max(static_cast<int>(found.reach), footing_of(physics).along + 1),
              .has_edges = found.edges != 0,
              .gas_weight = physics.grid.weight() - static_cast<double>(words[0]) * unit};
  for (int axis = 0; axis < 3 && found.end[0] > 0; ++axis) {
    layup.bounds.first[axis] = static_cast<std::int64_t>(~found.low[axis]);
    layup.bounds.size[axis] = static_cast<std::int64_t>(found.end[axis] - ~found.low[axis]);
  }
  if (layup.gas_weight < 1e-9 * physics.grid.weight()) {
    throw Error(physics.bodies[0].origin +
                ": the bodies leave no gas. A shape is negative inside its body.");
  }
  for (std::size_t body = 0; body < physics.bodies.size(); ++body) {
    const std::string& origin = physics.bodies[body].origin;
    if (found.bodies.at(body) == Findings::is_flat) {
      throw Error(origin +
                  ": this shape is a mask, which does not tell where the surface is. Give the "
                  "distance to the surface, negative inside.");
    }
    if (found.bodies.at(body) == 0) {
      warnings.push_back(origin +
                         ": this body has no cell. Its shape is nowhere negative, or it lies "
                         "inside another body, or between the cells' centres.");
    }
  }
  if (found.thin != 0) {
    warnings.push_back(
        body_at(physics, found.thin, "a part is thinner than the stencil, first in") +
        ". The wall is only of first order there, and leaks where it is thinner than a cell.");
  }
  return layup;
}

}  // namespace

Footing footing_of(const Physics& physics) {
  const bool outlets =
      std::ranges::count(physics.rules, FaceRule::Kind::outlet, &FaceRule::kind) > 0;
  const int across = physics.gas.viscosity > 0 ? viscous_reach : 0;
  // An outlet's ghosts look one cell along the face, also those at the ends of the viscous stencil.
  return {std::max(physics.scheme.reach(), outlets ? across + 1 : 0), across, outlets};
}

Extent Layup::near(const Grid& grid, const Extent& cells, int margin, int rim,
                   const Cell& origin) const {
  if (bounds.cells() == 0) return bounds;
  Extent part;
  for (int axis = 0; axis < grid.axes; ++axis) {
    const std::int64_t period = grid.cells[axis];
    const std::int64_t first = bounds.first[axis] - rim;
    const std::int64_t last = bounds.first[axis] + bounds.size[axis] - 1 + rim;
    std::int64_t low = cells.first[axis] - margin;
    std::int64_t high = cells.first[axis] + cells.size[axis] - 1 + margin;
    if (grid.periodic[axis]) {
      const auto wrapped = [&](std::int64_t index) { return (index % period + period) % period; };
      if (wrapped(low - first) > last - first) low += wrapped(first - low);
      if (wrapped(high - first) > last - first) high -= wrapped(high - last);
    } else {
      low = std::max({low, first, std::int64_t{0}});
      high = std::min({high, last, period - 1});
    }
    part.first[axis] = low - origin[axis];
    part.size[axis] = std::max<std::int64_t>(high + 1 - low, 0);
  }
  return part;
}

template <int N>
Solids<N> solids_of(Runtime& runtime, const Case& flow) {
  const Physics& physics = flow.physics;
  if (physics.bodies.empty()) return {{}, {.gas_weight = physics.grid.weight()}, {}};
  const Footing footing = footing_of(physics);
  const double unit = std::ldexp(1.0, std::ilogb(physics.grid.weight()) - 61);
  Solids<N> solids;
  const auto mark = [&](const Array<Site, N>& shapes) {
    solids.sites = Array<Site, N>(shapes, shapes.shape());
    return for_each_tile(
        "ghosts", write(solids.sites), ghosted(shapes, footing.farthest(), edges_of(physics.grid)),
        accumulators<Word>(1 + finding_words * runtime.ranks()), table(*physics.stations), any_axis,
        [=, grid = physics.grid, rank = runtime.rank()](const Tile<N>& tile, const auto& to,
                                                        const auto& from, std::span<Word> words,
                                                        auto stations) {
          const auto [extent, stride] = lattice_of(tile, from);
          run_task(tile, MarkGhosts{{grid.with(stations.data()), extent, stride, from.data, footing,
                                     footing.farthest()},
                                    extent_of(tile.owned()),
                                    to.data,
                                    unit,
                                    words.data(),
                                    reinterpret_cast<Findings*>(&words[1]) + rank});
        });
  };
  const Future<std::vector<Word>> words = mark(shapes_of<N>(runtime, flow));
  solids.layup = layup_of(physics, words.get(), unit, solids.warnings);
  return solids;
}

template <class T, int N>
Fields<T, N> emptied(const Fields<T, N>& q, const Solids<N>& solids, const Grid& grid) {
  Fields<T, N> result;
  for (int k = 0; k < N + 2; ++k) result[k] = copy(q[k]);
  for_each_tile(
      "empty the bodies", update(result), read(solids.sites), any_axis,
      [grid, layup = solids.layup](const Tile<N>& tile, const auto& to, const auto& sites) {
        const auto [extent, stride] = lattice_of(tile, sites);
        const Block<T> block{N, extent.first, extent.size, stride, pointers_of<T*>(to), {}, {}};
        run_task(
            tile,
            BodyReset{
                {layup.near(grid, extent, 0, 0, extent.first), stride}, sites.data, {block, 0}, 0});
      });
  return result;
}

#define INSTANCE(T, N) \
  template Fields<T, N> emptied<T, N>(const Fields<T, N>&, const Solids<N>&, const Grid&);
WENO_FOR_EVERY_FLOW(INSTANCE)
#undef INSTANCE
template Solids<1> solids_of(Runtime&, const Case&);
template Solids<2> solids_of(Runtime&, const Case&);
template Solids<3> solids_of(Runtime&, const Case&);

}  // namespace spillway::weno
