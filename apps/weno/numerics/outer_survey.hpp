#pragma once

// What acts on a cell from outside limits the time step too, at any time until the next choice.

#include "weno/numerics/face_cells.hpp"
#include "weno/numerics/sources.hpp"
#include "weno/numerics/survey.hpp"

namespace spillway::weno {

/// For the states that faces give, and for gas that has taken on a wall's speed and heat.
template <class T>
struct FaceSurvey {
  Survey<T> survey;
  Surroundings outside;
  Gas gas;
  Pace<double> pace;
  double until;
  FaceCells cells{survey.block.origin, survey.block.size, outside.grid};

  [[nodiscard]] std::int64_t items() const { return cells.items(); }

  SPILLWAY_HOST_DEVICE void operator()(std::int64_t item) const {
    Cell cell{};
    if (!cells.find(item, cell)) return;
    const Block<T>& block = survey.block;
    const Cell place = shifted(cell, block.origin);
    if (!survey.owned.has(place) || block.is_solid(block.offset(cell))) return;
    const State<double> q = converted<double>(block.state(block.offset(cell)));
    std::array<double, 3> per_width{};
    for (int axis = 0; axis < block.axes; ++axis)
      per_width[axis] = outside.grid.squeeze(axis, place[axis]) / outside.grid.width[axis];
    Health health;
    for (int i = 0; i < 12; ++i) {
      if (!cells.lies_on(i / 2, cell)) continue;
      const bool now = i % 2 == 0;
      Cell ghost = place;
      ghost[i / 4] += i / 2 % 2 == 0 ? -1 : 1;
      const FaceAt face(outside.grid, outside.faces, outside.rules, outside.code, ghost, i / 4,
                        now ? outside.time : until);
      const double rate = rate_at(face, q, per_width);
      if (rate >= 0 && std::isfinite(rate)) {
        health.join({Health::bits_of(rate), 0});
      } else if (now) {
        health.join({~(Health::number_of(place, outside.grid) | Health::beyond), 0});
      }
    }
    health.publish(survey.health);
  }

 private:
  /// Below zero if the face's values are broken.
  [[nodiscard]] SPILLWAY_HOST_DEVICE double rate_at(const FaceAt& face, const State<double>& q,
                                                    const std::array<double, 3>& per_width) const {
    const bool given = face.kind() >= FaceRule::Kind::state;
    double rate = 0;
    if (double sound = 0; given || face.isothermal()) {
      rate = pace(Pace<double>::fields_of(outer_state(face, q)), per_width, sound);
      if (rate == 0) return -1;
    }
    for (int k = 0; k < 3 && !given; ++k) rate += abs(face.velocity(k)) * per_width[k];
    return rate;
  }

  /// What a face brings to the cell `q`, or more. It is broken if the face's values are.
  [[nodiscard]] SPILLWAY_HOST_DEVICE State<double> outer_state(const FaceAt& face,
                                                               const State<double>& q) const {
    using Kind = FaceRule::Kind;
    if (face.kind() == Kind::state || face.kind() == Kind::far_field)
      return face.given_state<double>(gas);
    const double p = face.is_wall() ? 1 : face.pressure();
    if (!std::isfinite(p) || p < 0 || (p == 0 && face.kind() != Kind::inlet)) return {};
    if (face.kind() == Kind::outlet) return q;
    std::array<double, 3> velocity{};
    for (int k = 0; k < 3 && face.kind() == Kind::inlet; ++k) velocity[k] = face.velocity(k);
    if (face.kind() == Kind::total_inlet) {
      // Gas leaves the reservoir slower than this, and than sound.
      const double fall = larger(1 - gas.primitives(q).pressure / p, 0.0);
      velocity[face.axis()] =
          std::sqrt(smaller(3 * fall, gas.gamma) * gas.constant * face.temperature());
    }
    return gas.state<double>(Pair::density_temperature, q[mass], face.temperature(), velocity);
  }
};

/// A stage takes the kinetic energy that a force adds in second order out of the internal energy,
/// so the speed that it adds must stay below that of sound. Sources must not use up the gas.
template <class T>
struct SourceSurvey {
  Survey<T> survey;
  Surroundings outside;
  Gas gas;
  Sources sources;
  double until;

  [[nodiscard]] std::int64_t items() const { return survey.owned.cells(); }

  SPILLWAY_HOST_DEVICE void operator()(std::int64_t item) const {
    const Block<T>& block = survey.block;
    const Cell place = shifted(survey.owned.first, nth_cell(item, survey.owned.size));
    const std::int64_t at = block.offset(place) - block.offset(block.origin);
    if (block.is_solid(at)) return;
    const Primitives here = gas.primitives(converted<double>(block.state(at)));
    const double volume = reciprocal(here.density);
    const double per_sound = reciprocal(root(gas.gamma * here.pressure * volume));
    Point point = outside.grid.centre(place, 0);
    Health health;
    for (const double time : {outside.time, until}) {
      point[3] = time;
      const SourceValues given(sources, outside.code, point, here, gas.constant);
      double sum =
          abs(given.mass) * volume + (gas.gamma - 1) * abs(given.heat) * reciprocal(here.pressure);
      for (int k = 0; k < 3 && k < block.axes; ++k)
        sum += abs(evaluate(outside.force[k], outside.code, point) + given.momentum[k] * volume) *
               per_sound;
      for (int s = 0; s < sources.sponge_count; ++s)
        sum += abs(evaluate(sources.sponges[s].rate, outside.code, point));
      if (sum > 0 && std::isfinite(sum)) health.join({Health::bits_of(sum), 0});
    }
    health.publish(survey.health);
  }
};

}  // namespace spillway::weno
