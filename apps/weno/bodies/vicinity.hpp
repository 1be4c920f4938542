#pragma once

// The cells and the surface around one cell. Everything is measured from that cell, so its copies
// on other ranks and beyond periodic faces get the same bits.

#include <array>

#include "weno/numerics/grid.hpp"

namespace spillway::weno {

using Step = std::array<int, 3>;
using Triple = std::array<double, 3>;

WENO_INLINE Step step_along(int axis, int by) {
  return {axis == 0 ? by : 0, axis == 1 ? by : 0, axis == 2 ? by : 0};
}

WENO_INLINE Step plus(const Step& a, const Step& b) {
  return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
}

WENO_INLINE double dot(const Triple& a, const Triple& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/// The smallest box that holds some steps, and no step at all.
struct Span {
  Step low{};
  Step high{};

  WENO_INLINE void add(const Step& step) {
    WENO_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = smaller(low[axis], step[axis]);
      high[axis] = larger(high[axis], step[axis]);
    }
  }
};

/// How far the gas's stencils go.
struct Footing {
  int along;     ///< One axis.
  int across;    ///< Each of two axes at once.
  bool outlets;  ///< Their ghosts look along the face too.

  /// No cell further than this from a ghost gives it its value.
  [[nodiscard]] WENO_INLINE int farthest() const { return 2 * along + 3; }
};

/// The sites of one tile.
struct Terrain {
  Grid grid;
  Extent tile;
  Cell stride;
  const Site* sites;
  Footing footing;
  int depth;  ///< So many cells around the tile can be read.

  /// `cell` counts from the tile's first.
  [[nodiscard]] WENO_INLINE const Site& site(const Cell& cell) const {
    return sites[cell[0] + cell[1] * stride[1] + cell[2] * stride[2]];
  }
};

/// The level's derivatives at one cell.
struct Slope {
  Triple rise{};       ///< For each cell along an axis.
  Triple per_width{};  ///< Of the cell, in the case's units.
  /// Its second difference is so large that this is an edge, or the middle of a thin part.
  bool creased = false;

  [[nodiscard]] WENO_INLINE Triple gradient() const {
    return {rise[0] * per_width[0], rise[1] * per_width[1], rise[2] * per_width[2]};
  }
};

/// It notes which cells it is asked for, since that tells how far a launch must reach.
class Vicinity {
 public:
  /// `cell` counts from the tile's first.
  WENO_INLINE Vicinity(const Terrain& terrain, const Cell& cell)
      : terrain_(&terrain),
        place_(shifted(cell, terrain.tile.first)),
        at_(cell[0] + cell[1] * terrain.stride[1] + cell[2] * terrain.stride[2]) {
    const auto near = [](std::int64_t cells) {
      return static_cast<int>(smaller<std::int64_t>(cells, 99));
    };
    const Grid& grid = terrain.grid;
    WENO_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (axis >= grid.axes) continue;
      domain_.low[axis] = grid.periodic[axis] ? -99 : -near(place_[axis]);
      domain_.high[axis] = grid.periodic[axis] ? 99 : near(grid.cells[axis] - 1 - place_[axis]);
      held_.low[axis] = -near(cell[axis] + terrain.depth);
      held_.high[axis] = near(terrain.tile.size[axis] - 1 - cell[axis] + terrain.depth);
    }
  }

  [[nodiscard]] WENO_INLINE const Terrain& terrain() const { return *terrain_; }
  [[nodiscard]] WENO_INLINE const Cell& place() const { return place_; }
  [[nodiscard]] WENO_INLINE const Span& asked() const { return asked_; }
  WENO_INLINE void forget() { asked_ = {}; }

  /// If not, what it has given is of no use.
  [[nodiscard]] WENO_INLINE bool holds_all_asked() const {
    return contains(held_, asked_.low) && contains(held_, asked_.high);
  }

  [[nodiscard]] WENO_INLINE bool has(const Step& step) const { return contains(domain_, step); }

  /// Into the tile's arrays. Past a face that is not periodic, the last cell stands in.
  WENO_INLINE std::int64_t offset(Step step) {
    step = within(domain_, step);
    asked_.add(step);
    step = within(held_, step);
    return at_ + step[0] + step[1] * terrain_->stride[1] + step[2] * terrain_->stride[2];
  }

  WENO_INLINE Site site(const Step& step) { return terrain_->sites[offset(step)]; }

  [[nodiscard]] WENO_INLINE double per_width(int axis, int by) const {
    const Grid& grid = terrain_->grid;
    if (!grid.stretched(axis)) return 1 / grid.width[axis];
    std::int64_t index = place_[axis] + smaller(larger(by, domain_.low[axis]), domain_.high[axis]);
    while (index < 0) index += grid.cells[axis];
    while (index >= grid.cells[axis]) index -= grid.cells[axis];
    return grid.squeeze(axis, index) / grid.width[axis];
  }

  /// In the middle of a thin part, that of the nearer side.
  [[gnu::noinline]] SPILLWAY_HOST_DEVICE Slope slope(const Step& step) {
    const double own = site(step).level();
    Triple back{};
    Triple ahead{};
    double steepest = 0;
    Slope slope;
    WENO_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (axis >= terrain_->grid.axes) continue;
      const Step before = plus(step, step_along(axis, -1));
      const Step after = plus(step, step_along(axis, 1));
      back[axis] = own - site(before).level();
      ahead[axis] = site(after).level() - own;
      if (!has(before)) back[axis] = ahead[axis];
      if (!has(after)) ahead[axis] = back[axis];
      slope.per_width[axis] = per_width(axis, step[axis]);
      steepest =
          larger(steepest, larger(abs(back[axis]), abs(ahead[axis])) * slope.per_width[axis]);
    }
    WENO_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const double bend = (ahead[axis] - back[axis]) * slope.per_width[axis];
      const bool creased = abs(bend) > 0.3 * steepest;
      slope.creased |= creased;
      slope.rise[axis] = (back[axis] + ahead[axis]) / 2;
      if (creased && back[axis] <= 0 && ahead[axis] >= 0 && slope.rise[axis] != 0)
        slope.rise[axis] = slope.rise[axis] > 0 ? ahead[axis] : back[axis];
    }
    return slope;
  }

  /// The level's second derivative along `way`, times the square of its length.
  [[gnu::noinline]] SPILLWAY_HOST_DEVICE double bend(const Triple& way) {
    const auto level = [&](int a, int by, int b, int other) {
      return site(plus(step_along(a, by), step_along(b, other))).level();
    };
    const auto clear = [&](int axis) {
      return has(step_along(axis, -1)) && has(step_along(axis, 1));
    };
    const double own = site({}).level();
    double sum = 0;
    WENO_UNROLL
    for (int a = 0; a < 3; ++a) {
      if (!clear(a)) continue;
      const auto rate = [&](int by) {
        return (level(a, by, a, 0) - own) * (per_width(a, 0) + per_width(a, by)) / 2;
      };
      sum += way[a] * way[a] * (rate(1) + rate(-1)) * per_width(a, 0);
      WENO_UNROLL
      for (int b = 0; b < 3; ++b) {
        if (b <= a || !clear(b)) continue;
        sum +=
            way[a] * per_width(a, 0) * way[b] * per_width(b, 0) / 2 *
            ((level(a, 1, b, 1) + level(a, -1, b, -1)) - (level(a, 1, b, -1) + level(a, -1, b, 1)));
      }
    }
    return sum;
  }

  /// Calls `visit(step)` for each cell of gas that has this one in its stencil.
  template <class Visit>
  WENO_INLINE void for_readers(const Visit& visit) {
    const auto [along, across, outlets] = terrain_->footing;
    bool whole_box = false;
    Step most{};
    WENO_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (axis >= terrain_->grid.axes) continue;
      most[axis] = along;
      whole_box |= outlets && !(has(step_along(axis, -along)) && has(step_along(axis, along)));
    }
    for (int z = -most[2]; z <= most[2]; ++z) {
      for (int y = -most[1]; y <= most[1]; ++y) {
        const bool beside = larger(std::abs(y), std::abs(z)) <= across;
        int length = y != 0 && z != 0 ? (beside ? 0 : -1) : (beside ? across : 0);
        if (whole_box || (y == 0 && z == 0)) length = along;
        for (int x = -length; x <= length; ++x) {
          if (has({x, y, z}) && !site({x, y, z}).is_solid()) visit(Step{x, y, z});
        }
      }
    }
  }

 private:
  WENO_INLINE static Step within(const Span& span, Step step) {
    WENO_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      step[axis] = smaller(larger(step[axis], span.low[axis]), span.high[axis]);
    return step;
  }

  WENO_INLINE static bool contains(const Span& span, const Step& step) {
    const Step inside = within(span, step);
    return inside[0] == step[0] && inside[1] == step[1] && inside[2] == step[2];
  }

  const Terrain* terrain_;
  Cell place_;
  std::int64_t at_;
  Span domain_;
  Span held_;
  Span asked_;
};

}  // namespace spillway::weno
