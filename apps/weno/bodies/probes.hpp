#pragma once

// The gas over a point of a wall, as two probes on the wall's normal find it. A probe interpolates
// between cells of gas alone. It interpolates the level and its square too, and these then say
// where it is. That takes the error of the interpolation out of a profile that is quadratic in the
// level.

#include <cmath>

#include "weno/bodies/vicinity.hpp"

namespace spillway::weno {

/// The state of a tile in either precision, so that what follows is compiled once.
class GasCells {
 public:
  /// It reads zeros, for a caller that only wants to know where the probes go.
  GasCells() = default;

  template <class T>
  GasCells(const Block<T>& block, double gamma)
      : axes_(block.axes), single_(sizeof(T) == sizeof(float)), gamma_(gamma) {
    for (int k = 0; k < 5; ++k) fields_[k] = block.q[k];
  }

  /// The pressure, the velocity, and last the internal energy of a unit of mass.
  [[nodiscard]] WENO_INLINE State<double> at(std::int64_t offset) const {
    if (axes_ == 0) return {};
    State<double> q{};
    WENO_UNROLL
    for (int k = 0; k < 5; ++k) {
      if (has_component(axes_, k))
        q[k] = single_ ? static_cast<float*>(fields_[k])[offset]
                       : static_cast<double*>(fields_[k])[offset];
    }
    const double volume = reciprocal(q[mass]);
    const double heat = internal_energy(q, volume);
    return {(gamma_ - 1) * heat, q[1] * volume, q[2] * volume, q[3] * volume, heat * volume};
  }

  WENO_INLINE void store(std::int64_t offset, const State<double>& q) const {
    WENO_UNROLL
    for (int k = 0; k < 5; ++k) {
      if (!has_component(axes_, k)) continue;
      if (single_) static_cast<float*>(fields_[k])[offset] = static_cast<float>(q[k]);
      if (!single_) static_cast<double*>(fields_[k])[offset] = q[k];
    }
  }

 private:
  int axes_ = 0;
  bool single_ = false;
  double gamma_ = 0;
  State<void*> fields_{};
};

/// A weighted mean over cells of gas.
struct Probe {
  State<double> gas{};
  double level = 0;
  double square = 0;
  double weight = 0;
  bool meets_solid = false;

  WENO_INLINE void add(double share, const State<double>& values, double its_level) {
    WENO_UNROLL
    for (int k = 0; k < 5; ++k) gas[k] += share * values[k];
    level += share * its_level;
    square += share * its_level * its_level;
    weight += share;
  }

  WENO_INLINE void blend(double share, const Probe& other) {
    WENO_UNROLL
    for (int k = 0; k < 5; ++k) gas[k] += share * (other.gas[k] - gas[k]);
    level += share * (other.level - level);
    square += share * (other.square - square);
  }

  WENO_INLINE void finish() {
    const double scale = weight > 0 ? 1 / weight : 0;
    for (double& value : gas) value *= scale;
    level *= scale;
    square *= scale;
  }
};

/// The larger of the relative differences in the pressure and in the heat.
WENO_INLINE double jump_between(const Probe& one, const Probe& other) {
  if (other.weight == 0 || one.gas[0] == 0) return 0;
  return larger(abs(other.gas[0] / one.gas[0] - 1), abs(other.gas[4] / one.gas[4] - 1));
}

struct Sounding {
  Probe near;
  Probe far;  ///< Without weight if there is no room for it.
  Triple normal{};
  double steepness = 0;    ///< The length of the level's gradient, or 0 if the normal is a guess.
  double calm = 0;         ///< From 1 in smooth flow down to 0 where the probes differ by a fifth.
  bool is_mirror = false;  ///< The near probe is in a layer of cells that mirrors the point.

  /// Whether the two probes tell the profile's curvature.
  [[nodiscard]] WENO_INLINE bool is_pair() const { return far.weight > 0; }
};

/// `where` is in cells from the vicinity's own.
[[gnu::noinline]] SPILLWAY_HOST_DEVICE inline Probe probe_at(Vicinity& around, const GasCells& gas,
                                                             const Triple& where) {
  Probe probe;
  const double limit = around.terrain().footing.farthest() - 1;
  const bool within = abs(where[0]) < limit && abs(where[1]) < limit && abs(where[2]) < limit;
  if (!within) return probe;
  // Counting away from the cell makes the sums of a mirrored flow the same.
  for (int corner = 0; corner < 1 << around.terrain().grid.axes; ++corner) {
    Step step;
    double share = 1;
    WENO_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const double whole = std::floor(abs(where[axis]));
      const int further = corner >> axis & 1;
      share *= further == 1 ? abs(where[axis]) - whole : 1 - (abs(where[axis]) - whole);
      step[axis] = (where[axis] < 0 ? -1 : 1) * (static_cast<int>(whole) + further);
    }
    if (share < 1e-4) continue;
    const std::int64_t at = around.offset(step);
    const Site site = around.terrain().sites[at];
    probe.meets_solid |= site.is_solid();
    if (!site.is_solid()) probe.add(share, gas.at(at), site.level());
  }
  probe.finish();
  return probe;
}

/// Along the normal from a point that is `depth` below the surface, in levels. The near probe is at
/// the point's mirror image, or as much further out as it takes to be among cells of gas. It has no
/// weight if the normal leads to no gas.
[[gnu::noinline]] SPILLWAY_HOST_DEVICE inline Sounding sound(Vicinity& around, const GasCells& gas,
                                                             const Slope& slope, const Triple& from,
                                                             double depth) {
  Sounding found;
  const Triple gradient = slope.gradient();
  found.steepness = std::sqrt(dot(gradient, gradient));
  if (!(found.steepness > 0)) return found;
  const double clear = abs(slope.rise[0]) + abs(slope.rise[1]) + abs(slope.rise[2]);
  Triple way{};  // In cells for each level.
  double longest = 0;
  WENO_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    found.normal[axis] = gradient[axis] / found.steepness;
    way[axis] = found.normal[axis] * slope.per_width[axis] / found.steepness;
    longest = larger(longest, abs(way[axis]) * clear);
  }
  // Among long, thin cells the true normal would cross too many of them.
  WENO_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    if (longest > 2) way[axis] = slope.rise[axis] / dot(slope.rise, slope.rise);
  }
  const auto at_level = [&](double level) {
    const double far = level + depth;
    return probe_at(around, gas,
                    {from[0] + far * way[0], from[1] + far * way[1], from[2] + far * way[2]});
  };
  const Probe image = at_level(depth);
  const bool moves_out = depth < clear && (depth == 0 || image.meets_solid);
  found.near = moves_out ? at_level(clear) : image;
  if (found.near.weight < 0.25) return {};
  const double cell = std::sqrt(dot(slope.rise, slope.rise));
  found.is_mirror = !moves_out && abs(image.level - depth) < 1e-3 * cell &&
                    image.square - image.level * image.level < 1e-6 * cell * cell;
  found.far = at_level(depth < clear + cell / 2 ? clear + cell : clear);
  if (found.far.meets_solid || found.near.meets_solid ||
      abs(found.far.level - found.near.level) < 0.4 * cell) {
    found.far.weight = 0;
  }
  // At a shock or a contact, the cells next to the wall are the best guide, and leak the least.
  const double jump = larger(jump_between(found.near, image), jump_between(found.near, found.far));
  found.calm = larger(1 - 25 * jump * jump, 0.0);
  if (image.weight == 0 || !moves_out) return found;
  found.near.blend(1 - found.calm, image);
  return found;
}

/// A surface as seen from a ghost.
struct Aspect {
  Slope slope;
  double depth;  ///< In levels.
};

/// The nearest one. With an `axis`, it is the one through which the nearest gas along that axis
/// meets the ghost, if there is such gas.
WENO_INLINE Aspect aspect_of(Vicinity& around, int axis = -1) {
  const auto is_gas = [&](int by) {
    return around.has(step_along(axis, by)) && !around.site(step_along(axis, by)).is_solid();
  };
  for (int by = 1; axis >= 0 && by <= around.terrain().footing.along; ++by) {
    const bool ahead = is_gas(by);
    const bool back = is_gas(-by);
    if (ahead && back) break;
    if (!ahead && !back) continue;
    const Step step = step_along(axis, ahead ? by : -by);
    Aspect aspect{around.slope(step), -around.site(step).level()};
    for (int k = 0; k < 3; ++k) aspect.depth += aspect.slope.rise[k] * step[k];
    aspect.slope.creased = true;
    if (aspect.depth > 0) return aspect;
    break;
  }
  return {around.slope({}), -around.site({}).level()};
}

/// If the surface is buried in another body or lies beyond a face, the cells that read the ghost
/// make one probe, and the way to them is its normal.
WENO_INLINE Sounding sound_from_ghost(Vicinity& around, const GasCells& gas, const Aspect& aspect) {
  const Slope& slope = aspect.slope;
  Sounding found = sound(around, gas, slope, {}, aspect.depth);
  if (found.near.weight > 0) return found;
  found = {};
  around.for_readers([&](const Step& step) {
    const int square = step[0] * step[0] + step[1] * step[1] + step[2] * step[2];
    const double share = 1.0 / (square * square * square);
    found.near.add(share, gas.at(around.offset(step)), around.site(step).level());
    WENO_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      found.normal[axis] += share * step[axis] * slope.per_width[axis];
  });
  found.near.finish();
  const double length = std::sqrt(dot(found.normal, found.normal));
  for (double& part : found.normal) part = length > 0 ? part / length : 0;
  return found;
}

/// Where the surface passes between a cell of gas and the solid one beside it.
struct Crossing {
  Sounding sounding;
  Triple place;  ///< In cells from the cell of gas.
  int body;
  bool smooth;
};

WENO_INLINE Crossing cross(Vicinity& around, const GasCells& gas, int axis, int side) {
  const Step step = step_along(axis, side);
  const double own = around.site({}).level();
  const Site solid = around.site(step);
  const double share = own > 0 ? own / (own - solid.level()) : 0;
  Slope slope = around.slope({});
  const Slope inside = around.slope(step);
  WENO_UNROLL
  for (int k = 0; k < 3; ++k) {
    if (inside.creased) continue;
    slope.rise[k] += share * (inside.rise[k] - slope.rise[k]);
    slope.per_width[k] += share * (inside.per_width[k] - slope.per_width[k]);
  }
  const Triple place{share * step[0], share * step[1], share * step[2]};
  Crossing crossing{sound(around, gas, slope, place, 0), place, solid.body(), !slope.creased};
  if (Sounding& found = crossing.sounding; found.near.weight == 0) {  // The gap is too narrow.
    found.near.add(1, gas.at(around.offset({})), larger(own, (own - solid.level()) / 2));
    found.normal = {-1.0 * step[0], -1.0 * step[1], -1.0 * step[2]};
    found.steepness = (own - solid.level()) * around.per_width(axis, 0);
    crossing.smooth = false;
  }
  return crossing;
}

}  // namespace spillway::weno
