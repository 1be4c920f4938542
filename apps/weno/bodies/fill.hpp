#pragma once

// Solid cells have no value of their own. A launch makes the ghosts that it needs in its input,
// from cells of gas alone, as it does those of the faces. So bodies cost no array and no variant of
// a sweep.

#include "weno/bodies/wall.hpp"
#include "weno/numerics/lattice.hpp"

namespace spillway::weno {

/// Which ghosts are made, and for whom.
struct Filling {
  int reach;  ///< From the tile.
  Reader reader = Reader::euler;
  bool only_edges = false;
  int axis = -1;  ///< Of the sweep that edges are to serve, if they are made for one.
};

struct BodyFill {
  Immersion scene;
  Extent cells;  ///< From the tile's first.
  Filling filling;

  [[nodiscard]] std::int64_t items() const { return cells.cells(); }

  [[nodiscard]] WENO_INLINE bool wants(std::int64_t item) const {
    const Site site = scene.terrain.site(shifted(cells.first, nth_cell(item, cells.size)));
    return (filling.only_edges ? site.kind() == Site::edge : site.is_ghost()) &&
           (filling.reader != Reader::diffusion ||
            scene.outside.rules[scene.first_rule + site.body()].isothermal);
  }

  SPILLWAY_HOST_DEVICE void operator()(std::int64_t item) const {
    Vicinity around(scene.terrain, shifted(cells.first, nth_cell(item, cells.size)));
    const Site site = around.site({});
    const Aspect aspect = aspect_of(around, filling.axis);
    const Sounding found = sound_from_ghost(around, scene.cells, aspect);
    const double depth = aspect.depth;
    const Wall wall(scene, around, found, site.body(), {}, depth, scene.outside.time);
    const State<double> even = wall.mirrored(around, depth, !aspect.slope.creased);
    // Then no cell of the tile reads this one.
    if (!around.holds_all_asked()) return;

    const Triple velocity = wall.velocity_at(depth, even);
    double heat = wall.heat_at(depth, even);
    const double density = even[0] / ((scene.gas.gamma - 1) * heat);
    // An open face makes ghosts of this one, so it must stay a gas.
    if (filling.reader == Reader::diffusion)
      heat = larger(wall.beyond(4, wall.heat(), depth), wall.heat() / 64);
    scene.cells.store(around.offset({}),
                      {density, density * velocity[0], density * velocity[1], density * velocity[2],
                       density * (heat + dot(velocity, velocity) / 2)});
  }
};

/// Gives all solid cells one state.
struct BodyReset {
  Lattice cells;  ///< From the tile's first.
  const Site* sites;
  GasCells state;
  double value;  ///< Of the density and the energy.

  [[nodiscard]] std::int64_t items() const { return cells.extent.cells(); }

  SPILLWAY_HOST_DEVICE void operator()(std::int64_t item) const {
    const std::int64_t at = cells.offset(cells.extent.first) + cells.nth(item);
    if (sites[at].is_solid()) state.store(at, {value, 0, 0, 0, value});
  }
};

}  // namespace spillway::weno
