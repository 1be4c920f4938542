#pragma once

// The ghosts of outlets, inlets and far fields. Each keeps the waves that leave the domain as the
// last cell has them, and chooses those that enter. With u along the outward normal, the sound that
// leaves carries p + rho c u, and the sound that enters p - rho c u.

#include <array>
#include <cmath>

#include "weno/numerics/faces.hpp"

namespace spillway::weno {

class OpenFace {
 public:
  /// `last` is the state of the cell on the face.
  SPILLWAY_HOST_DEVICE OpenFace(const FaceAt& face, const Gas& gas, const State<double>& last)
      : face_(&face), gas_(&gas), inside_(gas.primitives(last)) {}

  /// `eddy` is for an outlet, and is the change that `Eddies` gives.
  [[nodiscard, gnu::noinline]] SPILLWAY_HOST_DEVICE State<double> ghost(
      const Grid& grid, const Primitives& eddy) const {
    Primitives ghost{};
    switch (face_->kind()) {
      case FaceRule::Kind::outlet: ghost = outlet(grid, eddy); break;
      case FaceRule::Kind::inlet: ghost = inlet(); break;
      case FaceRule::Kind::total_inlet: ghost = total_inlet(); break;
      default: ghost = far_field();
    }
    return gas_->state<double>(Pair::density_pressure, ghost.density, ghost.pressure,
                               ghost.velocity);
  }

 private:
  [[nodiscard]] SPILLWAY_HOST_DEVICE double outflow(const Primitives& state) const {
    return face_->outward() * state.velocity[face_->axis()];
  }

  /// The pressure at which gas with this outflow has the last cell's leaving sound.
  [[nodiscard]] SPILLWAY_HOST_DEVICE double pressure_for(double speed) const {
    const double fall = inside_.density * gas_->sound(inside_) * (speed - outflow(inside_));
    return larger(inside_.pressure - fall, 0.1 * inside_.pressure);
  }

  /// The last cell after a wave of sound has come in and brought it to `p`.
  [[nodiscard]] SPILLWAY_HOST_DEVICE Primitives brought_to(double p) const {
    Primitives ghost = inside_;
    ghost.pressure = p;
    ghost.density *= std::pow(p / inside_.pressure, 1 / gas_->gamma);
    const double impedance = (inside_.density + ghost.density) / 2 * gas_->sound(inside_);
    ghost.velocity[face_->axis()] -= face_->outward() * (p - inside_.pressure) / impedance;
    return ghost;
  }

  /// The entering sound changes at `relaxation * (1 - M^2) c / L` times the error in the pressure
  /// (Poinsot and Lele 1992). The ghost is a step ahead of the cell in that, so it needs no memory.
  [[nodiscard]] SPILLWAY_HOST_DEVICE Primitives outlet(const Grid& grid,
                                                       const Primitives& eddy) const {
    const double mach = outflow(inside_) / gas_->sound(inside_);
    if (mach >= 1) return inside_;
    const int axis = face_->axis();
    const double cells = static_cast<double>(grid.cells[axis]) *
                         grid.squeeze(axis, face_->outward() > 0 ? grid.cells[axis] - 1 : 0);
    const double share = smaller(face_->relaxation() * (1 + larger(mach, 0.0)) / (2 * cells), 1.0);
    Primitives ghost =
        brought_to(inside_.pressure + share * (face_->pressure() - inside_.pressure));
    // Only gas that moves across the face more than along it carries an eddy out, and in other gas
    // these changes would feed themselves. No eddy changes by a fifth, though a shock does.
    const double c = gas_->sound(inside_);
    const double along =
        std::hypot(inside_.velocity[(axis + 1) % 3], inside_.velocity[(axis + 2) % 3]) / c;
    if (along >= mach) return ghost;
    const double carried = smaller(2 - 2 * along / mach, 1.0);
    const double most = smaller(mach, 0.2);
    const auto limited = [&](double change) {
      return smaller(larger(carried * change, -most), most);
    };
    for (int k = 0; k < 3; ++k) ghost.velocity[k] += c * limited(eddy.velocity[k] / c);
    const double rise = limited(eddy.pressure / ghost.pressure);
    ghost.pressure *= 1 + rise;
    ghost.density *= 1 + rise / gas_->gamma;
    return ghost;
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE Primitives inlet() const {
    Primitives ghost{};
    for (int k = 0; k < 3; ++k) ghost.velocity[k] = face_->velocity(k);
    const double coldness = 1 / (gas_->constant * face_->temperature());
    const bool supersonic = -outflow(ghost) >= std::sqrt(gas_->gamma / coldness);
    ghost.pressure = supersonic ? face_->pressure() : 0;
    if (ghost.pressure == 0) ghost.pressure = pressure_for(outflow(ghost));
    ghost.density = ghost.pressure * coldness;
    return ghost;
  }

  /// Gas from a reservoir, at the speed that suits the leaving sound, or at most that of sound.
  [[nodiscard]] SPILLWAY_HOST_DEVICE Primitives total_inlet() const {
    const double total = face_->pressure();
    if (pressure_for(0) >= total) return brought_to(total);  // The gas flows back.
    Primitives ghost{};
    double length = 0;
    for (int k = 0; k < 3; ++k) {
      ghost.velocity[k] = face_->velocity(k);
      length = std::hypot(length, ghost.velocity[k]);
    }
    const double gamma = gas_->gamma;
    const double heat = gas_->constant * face_->temperature();
    const double across = outflow(ghost) / length;
    const double impedance = inside_.density * gas_->sound(inside_);
    const double sonic = std::sqrt(2 * gamma / (gamma + 1) * heat);
    double speed = sonic;
    for (int newton = 0;; ++newton) {
      const double cooled = 1 - (gamma - 1) / (2 * gamma) * speed * speed / heat;
      ghost.pressure = total * std::pow(cooled, gamma / (gamma - 1));
      ghost.density = ghost.pressure / (heat * cooled);
      if (newton == 8) break;
      const double excess = ghost.pressure - pressure_for(across * speed);
      speed = smaller(speed + excess / (ghost.density * speed - across * impedance), sonic);
    }
    for (double& component : ghost.velocity) component *= speed / length;
    return ghost;
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE Primitives far_field() const {
    const Primitives far = gas_->primitives(face_->given_state<double>(*gas_));
    if (outflow(inside_) >= gas_->sound(inside_)) return inside_;
    if (-outflow(far) >= gas_->sound(far)) return far;
    // Where the two waves of sound meet, each in its own gas.
    const double own = inside_.density * gas_->sound(inside_);
    const double other = far.density * gas_->sound(far);
    const double speed =
        (own * outflow(inside_) + other * outflow(far) + inside_.pressure - far.pressure) /
        (own + other);
    Primitives ghost = speed > 0 ? inside_ : far;
    const double p = pressure_for(speed);
    ghost.density *= std::pow(p / ghost.pressure, 1 / gas_->gamma);
    ghost.pressure = p;
    ghost.velocity[face_->axis()] = face_->outward() * speed;
    return ghost;
  }

  const FaceAt* face_;
  const Gas* gas_;
  Primitives inside_;
};

}  // namespace spillway::weno
