#pragma once

// Solid cells have no value of their own. A launch makes the ghosts that it needs in its input,
// from cells of gas alone, as it does those of the faces. So bodies cost no array and no variant of
// a sweep.

#include "weno/bodies/wall.hpp"
#include "weno/numerics/lattice.hpp"

namespace spillway::weno {

struct BodyFill {
  Immersion scene;
  Extent cells;  ///< From the tile's first.
  Reader reader;

  [[nodiscard]] std::int64_t items() const { return cells.cells(); }

  SPILLWAY_HOST_DEVICE void operator()(std::int64_t item) const {
    const Cell cell = shifted(cells.first, nth_cell(item, cells.size));
    const std::int64_t at = Lattice{{}, scene.terrain.stride}.offset(cell);
    const Site site = scene.terrain.sites[at];
    if (site.kind() != Site::ghost) return;
    if (reader == Reader::diffusion &&
        !scene.outside.rules[scene.first_rule + site.body()].isothermal)
      return;
    fill(cell, at, site);
  }

 private:
  [[gnu::noinline]] SPILLWAY_HOST_DEVICE void fill(const Cell& cell, std::int64_t at,
                                                   Site site) const {
    Vicinity around(scene.terrain, cell);
    const Slope slope = around.slope({});
    const Sounding found = sound_from_ghost(around, scene.cells, slope);
    const double depth = -site.level();
    const Wall wall(scene, around, found, site.body(), {}, depth, scene.outside.time);
    const State<double> even = wall.mirrored(around, depth, !slope.creased);
    // Then no cell of the tile reads this one.
    if (!around.holds_all_asked()) return;

    Triple velocity{};
    WENO_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      velocity[axis] = wall.beyond(momentum + axis, wall.velocity()[axis], depth);
    if (wall.is_slip()) {
      const double across = dot(velocity, found.normal);
      velocity = wall.along_wall(Wall::velocity_of(even));
      WENO_UNROLL
      for (int axis = 0; axis < 3; ++axis) velocity[axis] += across * found.normal[axis];
    }
    const double density = even[0] / ((scene.gas.gamma - 1) * even[4]);
    double heat = even[4];
    // An open face makes ghosts of this one, so it must stay a gas.
    if (reader == Reader::diffusion)
      heat = larger(wall.beyond(4, wall.heat(), depth), wall.heat() / 64);
    scene.cells.store(at, {density, density * velocity[0], density * velocity[1],
                           density * velocity[2], density * (heat + dot(velocity, velocity) / 2)});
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
