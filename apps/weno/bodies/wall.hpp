#pragma once

// What a body's wall makes of the gas over it: the state of a ghost, and the loads.

#include "weno/bodies/probes.hpp"
#include "weno/numerics/ghosts.hpp"

namespace spillway::weno {

/// What the tasks on the bodies of one tile share.
struct Immersion {
  Terrain terrain;
  GasCells cells;
  Surroundings outside;
  Gas gas;
  int first_rule;  ///< That of body 0, among the faces' rules.
};

/// One point of a wall.
class Wall {
 public:
  /// `from` is where the sounding began, in cells from the vicinity's own, `depth` below the
  /// surface.
  WENO_INLINE Wall(const Immersion& scene, const Vicinity& around, const Sounding& found, int body,
                   const Triple& from, double depth, double time)
      : scene_(&scene),
        found_(&found),
        rule_(&scene.outside.rules[scene.first_rule + body]),
        point_(scene.outside.grid.centre(around.place(), time)) {
    WENO_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (from[axis] != 0) point_[axis] += from[axis] / around.per_width(axis, 0);
      if (found.steepness > 0) point_[axis] += found.normal[axis] * depth / found.steepness;
      velocity_[axis] = value(rule_->given.velocity[axis]);
    }
    velocity_ = along_wall(velocity_);
  }

  [[nodiscard]] WENO_INLINE bool is_slip() const { return rule_->kind == FaceRule::Kind::slip; }
  [[nodiscard]] WENO_INLINE bool isothermal() const { return rule_->isothermal; }
  [[nodiscard]] WENO_INLINE const Triple& velocity() const { return velocity_; }
  [[nodiscard]] WENO_INLINE double heat() const {
    return scene_->gas.energy_at(value(rule_->given.second));
  }

  /// The pressure, velocity and internal energy at `depth` if the wall were adiabatic and without
  /// friction. They are even about the wall, but for the gradients that hold the gas up against a
  /// force, and that turn it round a `curved` wall (Dadone and Grossman 2004).
  [[nodiscard]] WENO_INLINE State<double> mirrored(Vicinity& around, double depth,
                                                   bool curved) const {
    const Probe& near = found_->near;
    const Probe& far = found_->far;
    const double gamma = scene_->gas.gamma;
    const Triple slide = is_slip() ? along_wall(velocity_of(near.gas)) : velocity_;
    const double per_heat =
        found_->steepness > 0 ? 1 / ((gamma - 1) * near.gas[4] * found_->steepness) : 0;
    // The rates of the pressure's logarithm for each level.
    double weighing = 0;
    WENO_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      weighing += value(scene_->outside.force[axis]) * found_->normal[axis] * per_heat;
    double turning = 0;
    double slowing = 0;
    if (curved && per_heat > 0 && dot(slide, slide) > 0) {
      const double pull = around.bend(slide) / found_->steepness;
      turning = pull * per_heat;
      slowing = pull / (dot(slide, slide) * found_->steepness);
    }
    const auto carried = [&](const Probe& probe) {
      const auto fall = [&](double rate) {
        return rate == 0 ? 1 : std::exp(smaller(larger(-rate * (probe.level + depth), -0.7), 0.7));
      };
      const double faster = fall(-slowing);
      const auto [p, u, v, w, e] = probe.gas;
      return State<double>{p * fall(weighing + turning), u * faster, v * faster, w * faster,
                           e * fall(is_slip() ? turning * (gamma - 1) / gamma : 0)};
    };
    State<double> result = carried(near);
    if (!found_->is_pair()) return result;
    const State<double> other = carried(far);
    const double share = (depth * depth - near.square) / (far.square - near.square);
    const double faded = smaller(larger(share, -1.0), 1.0) * found_->calm;
    WENO_UNROLL
    for (int k = 0; k < 5; ++k) result[k] += faded * (other[k] - result[k]);
    return result;
  }

  /// The value at `depth` of field `k`, on the line through the near probe and `wall` at the wall.
  [[nodiscard]] WENO_INLINE double beyond(int k, double wall, double depth) const {
    const Probe& near = found_->near;
    const double ratio = depth < 1.5 * near.level ? depth / near.level : 1.5;
    return wall - (near.gas[k] - wall) * ratio;
  }

  /// The velocity at `depth`, where `even` is the mirrored gas.
  [[nodiscard]] WENO_INLINE Triple velocity_at(double depth, const State<double>& even) const {
    Triple line{};
    WENO_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      line[axis] = beyond(momentum + axis, velocity_[axis], depth);
    // Gas that strikes the wall must meet its full mirror image. A shallow ghost would be nearly at
    // rest, and a supersonic stream would run on into it without a shock.
    const double gamma = scene_->gas.gamma;
    const double approach = dot(velocity_of(found_->near.gas), found_->normal);
    const double strike =
        smaller(25 * approach * approach / (gamma * (gamma - 1) * found_->near.gas[4]), 1.0);
    const double smooth = dot(line, found_->normal);
    const double across = smooth - strike * (approach + smooth);
    Triple velocity = along_wall(is_slip() ? velocity_of(even) : line);
    WENO_UNROLL
    for (int axis = 0; axis < 3; ++axis) velocity[axis] += across * found_->normal[axis];
    return velocity;
  }

  /// The internal energy that the Euler fluxes see at `depth`. Mirrored, an isothermal wall's would
  /// have a kink, which an upwind flux turns into a leak unless the cells are a mirror too.
  [[nodiscard]] WENO_INLINE double heat_at(double depth, const State<double>& even) const {
    if (!isothermal() || found_->is_mirror || scene_->gas.viscosity == 0) return even[4];
    const double wall = heat();
    const double gap = found_->near.gas[4] / wall - 1;
    const double resolved = 1 - 4 * gap * gap;
    return resolved > 0 ? even[4] + resolved * (beyond(4, wall, depth) - even[4]) : even[4];
  }

  /// The derivative of field `k` along the normal, where it is `wall`.
  [[nodiscard]] WENO_INLINE double derivative(int k, double wall) const {
    const Probe& near = found_->near;
    const Probe& far = found_->far;
    const double first = near.gas[k] - wall;
    const double straight = near.level > 0 ? first / near.level : 0;
    if (!found_->is_pair()) return found_->steepness * straight;
    const double curved = (first * far.square - (far.gas[k] - wall) * near.square) /
                          (near.level * far.square - far.level * near.square);
    return found_->steepness * (straight + found_->calm * (curved - straight));
  }

  [[nodiscard]] WENO_INLINE Triple along_wall(const Triple& vector) const {
    const Triple& n = found_->normal;
    const double across = dot(vector, n);
    return {vector[0] - across * n[0], vector[1] - across * n[1], vector[2] - across * n[2]};
  }

  WENO_INLINE static Triple velocity_of(const State<double>& gas) {
    return {gas[1], gas[2], gas[3]};
  }

 private:
  [[nodiscard]] WENO_INLINE double value(const Expression& expression) const {
    return evaluate(expression, scene_->outside.code, point_);
  }

  const Immersion* scene_;
  const Sounding* found_;
  const FaceRule* rule_;
  Point point_;
  Triple velocity_{};
};

}  // namespace spillway::weno
