#pragma once

// What is added to the gas within the domain: a body force, sources and sponges.

#include "weno/numerics/faces.hpp"

namespace spillway::weno {

/// Draws the gas towards a state.
struct Sponge {
  Expression rate;
  GivenState target;
};

/// Those for each volume may see the state.
struct Sources {
  static constexpr int most_sponges = 6;

  Expression mass{};  ///< It has the velocity and the temperature of the gas that it joins.
  std::array<Expression, 3> momentum{};
  Expression heat{};
  int sponge_count = 0;
  std::array<Sponge, most_sponges> sponges{};

  [[nodiscard]] SPILLWAY_HOST_DEVICE bool any_for_volume() const {
    return !(mass.is_zero() && momentum[0].is_zero() && momentum[1].is_zero() &&
             momentum[2].is_zero() && heat.is_zero());
  }

  [[nodiscard]] bool any() const { return sponge_count > 0 || any_for_volume(); }
};

/// The values of all the sources for each volume in one cell.
struct SourceValues {
  double mass = 0;
  std::array<double, 3> momentum{};
  double heat = 0;

  SPILLWAY_HOST_DEVICE SourceValues(const Sources& sources, const Instruction* code,
                                    const Point& point, const Primitives& gas, double constant) {
    const Variables all = {point[0],        point[1],
                           point[2],        point[3],
                           gas.density,     gas.velocity[0],
                           gas.velocity[1], gas.velocity[2],
                           gas.pressure,    gas.pressure * reciprocal(gas.density * constant)};
    mass = evaluate(sources.mass, code, all);
    for (int k = 0; k < 3; ++k) momentum[k] = evaluate(sources.momentum[k], code, all);
    heat = evaluate(sources.heat, code, all);
  }
};

/// Adds them all, and the work of the forces, to a stage's result.
template <class T>
struct AddSources {
  Block<T> block;
  Surroundings outside;
  Gas gas;
  Sources sources;
  std::array<double, 3> drive;  ///< One more force on each volume.
  double step;

  [[nodiscard]] std::int64_t items() const { return block.cells(); }

  SPILLWAY_HOST_DEVICE void operator()(std::int64_t item) const {
    const Cell cell = nth_cell(item, block.size);
    const std::int64_t at = block.offset(cell);
    const Point point = outside.grid.centre(shifted(cell, block.origin), outside.time);
    const State<double> q = converted<double>(block.state(at));
    const Primitives here = gas.primitives(q);
    const SourceValues given(sources, outside.code, point, here, gas.constant);
    const double growth = given.mass * reciprocal(q[mass]);
    State<double> rate = {given.mass, 0, 0, 0, given.heat};
    double work = 0;
    for (int k = 0; k < 3 && k < block.axes; ++k) {
      const double force =
          q[mass] * evaluate(outside.force[k], outside.code, point) + given.momentum[k] + drive[k];
      rate[momentum + k] = force + growth * q[momentum + k];
      work += force * here.velocity[k];
    }
    rate[energy] += work + growth * q[energy];
    for (int s = 0; s < sources.sponge_count; ++s) {
      const double pull = evaluate(sources.sponges[s].rate, outside.code, point);
      if (pull == 0) continue;
      const auto target = sources.sponges[s].target.template at<double>(point, gas, outside.code);
      for (int k = 0; k < 5; ++k) rate[k] += pull * (target[k] - q[k]);
    }
    for (int k = 0; k < 5; ++k) {
      if (has_component(block.axes, k) && rate[k] != 0)
        block.next[k][at] += static_cast<T>(step * rate[k]);
    }
  }
};

}  // namespace spillway::weno
