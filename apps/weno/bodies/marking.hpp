#pragma once

// Making the sites, once before a run.

#include "spillway/teams.hpp"
#include "weno/bodies/probes.hpp"
#include "weno/numerics/lattice.hpp"
#include "weno/numerics/survey.hpp"

namespace spillway::weno {

/// Adds one body to those before it.
struct AddShape {
  Lattice cells;
  Grid grid;
  int body;
  Expression shape;
  const Instruction* code;
  const double* given;  ///< In place of `shape`, if it is not null.
  Site* sites;

  [[nodiscard]] std::int64_t items() const { return cells.extent.cells(); }

  SPILLWAY_HOST_DEVICE void operator()(std::int64_t item) const {
    const Cell cell = nth_cell(item, cells.extent.size);
    const std::int64_t at = cells.offset(cell);
    const double value =
        given != nullptr ? given[at]
                         : evaluate(shape, code, grid.centre(shifted(cell, cells.extent.first), 0));
    // Until the ghosts are marked, their kind stands for a shape that is not a number.
    if (body > 0 && sites[at].kind() == Site::ghost) return;
    const Site site(value / grid.width[0], body, value < 0 ? Site::core : Site::gas);
    if (std::isnan(value)) {
      sites[at] = {0, body, Site::ghost};
    } else if (body == 0 || site.level() < sites[at].level() ||
               (site.is_solid() && !sites[at].is_solid())) {
      sites[at] = site;
    }
  }
};

/// The largest values over a rank's cells. A cell is the complement of its number, and so is a low
/// index, so that the first wins and zero means none.
struct Findings {
  Word reach;
  Word edges;
  Word undefined;  ///< Its number is times `most_bodies`, plus the body; and so is the next one's.
  Word thin;
  std::array<Word, 3> low;
  std::array<Word, 3> end;
  /// A body has cells; the gas two deep beside it has one level; or somewhere it has two.
  enum : std::uint8_t { has_cells = 1, is_flat, has_slope };
  std::array<Word, most_bodies> bodies;
};

/// Marks the ghosts, and finds how far from a cell of gas its ghosts and its loads read.
struct MarkGhosts {
  Terrain terrain;
  Extent owned;
  Site* marked;
  double unit;  ///< The weights of solid cells are added as whole numbers of this.
  Word* weight;
  Findings* findings;

  [[nodiscard]] std::int64_t items() const { return terrain.tile.cells(); }

  SPILLWAY_HOST_DEVICE void operator()(std::int64_t item) const {
    const Cell cell = nth_cell(item, terrain.tile.size);
    Vicinity around(terrain, cell);
    const Site site = around.site({});
    const Cell& place = around.place();
    bool read = false;
    if (site.is_solid()) around.for_readers([&](const Step& /*step*/) { read = true; });
    const Look look = read ? inspect_ghost(around) : Look{};
    marked[around.offset({})] =
        read ? Site(site.level(), site.body(), look.edge ? Site::edge : Site::ghost) : site;
    if (look.edge) raise_to(findings->edges, 1);
    if (!owned.has(place)) return;
    const Word name = ~(Health::number_of(place, terrain.grid) * most_bodies + site.body());
    if (site.kind() == Site::ghost) return raise_to(findings->undefined, name);
    if (site.is_solid()) {
      double share = 1 / unit;
      for (int axis = 0; axis < 3; ++axis) {
        share /= terrain.grid.squeeze(axis, place[axis]);
        raise_to(findings->low[axis], ~static_cast<Word>(place[axis]));
        raise_to(findings->end[axis], place[axis] + 1);
      }
      Team::add(*weight, static_cast<Word>(std::rint(share)));
      raise_to(findings->bodies[site.body()], Findings::has_cells);
    }
    if (site.is_solid() ? look.thin : inspect_gas(around)) raise_to(findings->thin, name);
  }

 private:
  struct Look {
    bool edge = false;
    bool thin = false;  ///< Gas on the far side of the body reads the ghost.
  };

  SPILLWAY_HOST_DEVICE void note_reach(const Span& asked, const Step& reader) const {
    for (int axis = 0; axis < 3; ++axis)
      raise_to(findings->reach,
               larger(asked.high[axis] - reader[axis], reader[axis] - asked.low[axis]));
  }

  [[gnu::noinline]] SPILLWAY_HOST_DEVICE Look inspect_ghost(Vicinity& around) const {
    Look look;
    around.forget();
    const Aspect nearest = aspect_of(around);
    const Sounding found = sound_from_ghost(around, {}, nearest);
    const double alike = nearest.slope.creased ? 0.999 : 0.85;
    Span asked = around.asked();  // The slope's box holds the cells of `bend` too.
    for (int axis = 0; axis < terrain.grid.axes; ++axis)
      look.edge |=
          dot(sound_from_ghost(around, {}, aspect_of(around, axis)).normal, found.normal) < alike;
    if (look.edge) asked = around.asked();
    around.for_readers([&](const Step& step) {
      note_reach(asked, step);
      const Triple gradient = around.slope(step).gradient();
      look.thin |= dot(gradient, found.normal) < -0.5 * std::sqrt(dot(gradient, gradient));
    });
    return look;
  }

  /// Whether a part may pass between this cell and the next, with no cell of its own.
  [[gnu::noinline]] SPILLWAY_HOST_DEVICE bool inspect_gas(Vicinity& around) const {
    const double own = around.site({}).level();
    bool thin = false;
    for (int axis = 0; axis < terrain.grid.axes; ++axis) {
      const auto rise = [&](int by) {
        return around.has(step_along(axis, by)) ? around.site(step_along(axis, by)).level() - own
                                                : -1;
      };
      const double slope = larger(rise(-1), rise(1));
      thin |= smaller(rise(-1), rise(1)) >= 0 && slope > 2 * own &&
              smaller(rise(-2), rise(2)) > slope / 2 && around.slope({}).creased;
      for (const int side : {-1, 1}) {
        if (!around.site(step_along(axis, side)).is_solid()) continue;
        const int body = cross(around, {}, axis, side).body;
        if (around.has(step_along(axis, -side)) && !around.site(step_along(axis, -side)).is_solid())
          raise_to(findings->bodies[body],
                   rise(-side) == 0 ? Findings::is_flat : Findings::has_slope);
        note_reach(around.asked(), {});
      }
    }
    return thin;
  }
};

}  // namespace spillway::weno
