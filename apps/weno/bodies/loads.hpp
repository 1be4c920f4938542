#pragma once

// The loads on the bodies, and what their walls do to the time step. The surface is met wherever it
// passes between two cells. Those crossings along an axis tile its shadow on that axis, so each
// stands for the area of a cell's face times that component of the normal.

#include "weno/bodies/wall.hpp"
#include "weno/numerics/survey.hpp"

namespace spillway::weno {

/// The force of the pressure, that of friction, and the heat that flows into a body.
using Loads = ExactSums<7>;

struct BodySurvey {
  Immersion scene;
  Extent cells;  ///< From the tile's first. The rank owns them.
  Pace<double> pace;
  double until;
  Word* health;
  Word* loads;  ///< Of each body, or null.

  [[nodiscard]] std::int64_t items() const { return cells.cells(); }

  [[nodiscard]] WENO_INLINE bool wants(std::int64_t item) const {
    return covered_faces(shifted(cells.first, nth_cell(item, cells.size))) != 0;
  }

  SPILLWAY_HOST_DEVICE void operator()(std::int64_t item) const {
    const Cell cell = shifted(cells.first, nth_cell(item, cells.size));
    for (unsigned faces = covered_faces(cell); faces != 0; faces &= faces - 1) {
      int face = 0;
      while ((faces >> face & 1U) == 0) ++face;
      measure(cell, face / 2, face % 2 * 2 - 1);
    }
  }

 private:
  /// A bit for each face of a cell of gas that has a solid one behind it.
  [[nodiscard]] WENO_INLINE unsigned covered_faces(const Cell& cell) const {
    const Terrain& terrain = scene.terrain;
    const Site* const own = &terrain.site(cell);
    unsigned faces = 0;
    for (int face = 0; face < 2 * terrain.grid.axes && !own->is_solid(); ++face)
      faces |= (own[(face % 2 * 2 - 1) * terrain.stride[face / 2]].is_solid() ? 1U : 0U) << face;
    return faces;
  }

  WENO_INLINE void measure(const Cell& cell, int axis, int side) const {
    Vicinity around(scene.terrain, cell);
    if (!around.has(step_along(axis, side))) return;
    const Crossing crossing = cross(around, scene.cells, axis, side);
    const Sounding& found = crossing.sounding;
    const Wall wall(scene, around, found, crossing.body, crossing.place, 0, scene.outside.time);
    if (!wall.is_slip()) {
      limit_the_step(around, wall, true);
      limit_the_step(around, Wall(scene, around, found, crossing.body, crossing.place, 0, until),
                     false);
    }
    if (loads == nullptr) return;

    double area = 1;
    for (int k = 0; k < scene.terrain.grid.axes; ++k)
      area /= k == axis ? 1 : around.per_width(k, 0);
    const State<double> even = wall.mirrored(around, 0, crossing.smooth);
    Loads::Values values{};
    values[axis] = side * even[0] * area;
    if (!wall.is_slip() && scene.gas.viscosity > 0) {
      const double heat = wall.isothermal() ? wall.heat() : even[4];
      const double drag = pace.law.at(heat) * area * abs(found.normal[axis]);
      Triple shear{};
      WENO_UNROLL
      for (int k = 0; k < 3; ++k) shear[k] = wall.derivative(momentum + k, wall.velocity()[k]);
      shear = wall.along_wall(shear);
      WENO_UNROLL
      for (int k = 0; k < 3; ++k) values[3 + k] = drag * shear[k];
      if (wall.isothermal())
        values[6] = drag * scene.gas.gamma / scene.gas.prandtl * wall.derivative(4, heat);
    }
    Loads::add_to_total(values, loads + crossing.body * Loads::words);
  }

  /// By gas that has taken on the wall's speed and heat.
  [[gnu::noinline]] SPILLWAY_HOST_DEVICE void limit_the_step(Vicinity& around, const Wall& wall,
                                                             bool now) const {
    const Triple& velocity = wall.velocity();
    if (!wall.isothermal() && dot(velocity, velocity) == 0) return;
    const State<double> gas = scene.cells.at(around.offset({}));
    const double density = gas[0] / ((scene.gas.gamma - 1) * gas[4]);
    const bool sound_gas = density > 0 && gas[4] > 0;
    if (!sound_gas) return;  // The cell's own fault is the one to name.
    Triple per_width{};
    for (int k = 0; k < scene.terrain.grid.axes; ++k) per_width[k] = around.per_width(k, 0);
    double sound = 0;
    const double rate = pace({density, velocity[0], velocity[1], velocity[2],
                              density * (wall.isothermal() ? wall.heat() : gas[4])},
                             per_width, sound);
    if (rate > 0) {
      Health{Health::bits_of(rate), 0}.publish(health);
    } else if (now) {
      Health{
          ~(Health::number_of(around.place(), scene.terrain.grid) | Health::beyond | Health::body),
          0}
          .publish(health);
    }
  }
};

}  // namespace spillway::weno
