#pragma once

#include <array>
#include <cstdint>

#include "weno/numerics/viscous.hpp"

namespace spillway::weno {

/// Any two of density, pressure and temperature fix a state.
enum class Pair : std::uint8_t { density_pressure, density_temperature, pressure_temperature };

struct Primitives {
  double density;
  std::array<double, 3> velocity;
  double pressure;
};

/// An ideal gas with constant heat capacities.
struct Gas {
  double gamma = 1.4;
  double constant = 1;
  double prandtl = 0.71;
  double viscosity = 0;
  double reference_temperature = 0;  ///< At which it has that viscosity; 0 if it has it at all.
  double sutherland_temperature = 0;
  double exponent = 0;  ///< Of a power law, or 0 for Sutherland's.

  [[nodiscard]] SPILLWAY_HOST_DEVICE Primitives primitives(const State<double>& q) const {
    const double volume = reciprocal(q[mass]);
    return {q[mass],
            {q[1] * volume, q[2] * volume, q[3] * volume},
            (gamma - 1) * internal_energy(q, volume)};
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE double temperature(const Primitives& gas) const {
    return gas.pressure * reciprocal(gas.density * constant);
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE double sound(const Primitives& gas) const {
    return std::sqrt(gamma * gas.pressure / gas.density);
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE double energy_at(double temperature) const {
    return constant * temperature / (gamma - 1);
  }

  template <class T>
  [[nodiscard]] Viscosity<T> viscosity_law() const {
    if (reference_temperature == 0) return {static_cast<T>(viscosity), 0, 0};
    return {static_cast<T>(viscosity), static_cast<T>(1 / energy_at(reference_temperature)),
            static_cast<T>(sutherland_temperature / reference_temperature),
            static_cast<T>(exponent)};
  }

  /// `first` and `second` are the quantities that `pair` names.
  template <class T>
  [[nodiscard]] SPILLWAY_HOST_DEVICE State<T> state(Pair pair, double first, double second,
                                                    const std::array<double, 3>& v) const {
    const double density = pair == Pair::pressure_temperature ? first / (constant * second) : first;
    double p = pair == Pair::density_pressure ? second : first;
    if (pair == Pair::density_temperature) p *= constant * second;
    const double kinetic = 0.5 * density * (v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
    return {static_cast<T>(density), static_cast<T>(density * v[0]), static_cast<T>(density * v[1]),
            static_cast<T>(density * v[2]), static_cast<T>(p / (gamma - 1) + kinetic)};
  }
};

}  // namespace spillway::weno
