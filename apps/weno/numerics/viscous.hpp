#pragma once

// Viscous stress and heat conduction to fourth order, in conservative form with a reach of two.
// Terms d/dx(mu df/dx) use the five-point operator of Sjogreen and Petersson (2012), which damps
// the odd-even mode. Mixed terms apply the central first derivative along each of their two axes.

#include "weno/numerics/block.hpp"

namespace spillway::weno {

inline constexpr int viscous_reach = 2;

/// What the operator keeps of each cell: the velocity's three components, and these.
inline constexpr int specific_energy = 3;
inline constexpr int viscosity = 4;
inline constexpr int viscous_fields = 5;

/// Viscosity as a function of the internal energy of a unit of mass.
template <class T>
struct Viscosity {
  T reference;         ///< The viscosity at `reference_energy`.
  T per_energy;        ///< One over that energy, or 0 for a constant viscosity.
  T sutherland_ratio;  ///< Sutherland's temperature over the reference temperature.
  T exponent = 0;      ///< Of a power law, which then replaces Sutherland's.

  template <class V>
  [[nodiscard]] WENO_INLINE V at(const V& e) const {
    if (per_energy == 0) return V(reference);
    // The ghost of a cell beside a much colder wall may be below zero.
    const V warmth = larger(e * V(per_energy), V(1e-6));
    if (exponent != 0) return V(reference) * power(warmth, exponent);
    return V(reference * (1 + sutherland_ratio)) * warmth * root(warmth) *
           reciprocal(warmth + V(sutherland_ratio));
  }
};

template <class T>
struct Diffusion {
  Block<T> block;
  Viscosity<T> law;
  T conduction;  ///< gamma / Pr.
  std::array<T, 3> per_width;
  T step;  ///< The stage adds this times the rate.
  bool positivity = true;
  std::array<T, 3> drive{};  ///< A force on each volume, which costs nothing here.

  template <class V>
  [[nodiscard]] WENO_INLINE std::array<V, viscous_fields> fields_of(const State<V>& q) const {
    const V volume = reciprocal(q[mass]);
    const V u = q[1] * volume;
    const V v = q[2] * volume;
    const V w = q[3] * volume;
    const V e = fma(V(-0.5), fma(w, w, u * u + v * v), q[energy] * volume);
    return {u, v, w, e, law.at(e)};
  }
};

/// For the three components of momentum, and last for energy.
template <class V>
using Rates = std::array<V, 4>;

/// The axis `t` places after `axis`. Sums that start at the axis in hand treat x and y alike.
WENO_INLINE constexpr int axis_after(int axes, int axis, int t) { return (axis + t) % axes; }

/// Twelve times the central derivative, for a width of 1.
template <class V>
WENO_INLINE V central(const V& back2, const V& back1, const V& ahead1, const V& ahead2) {
  return fma(V(8), ahead1 - back1, back2 - ahead2);
}

/// The part of the stress on a face across `axis` that comes from derivatives along that face, and
/// last its work. `cells(field, x, y, z)` takes offsets, and `squeeze(axis, by)` gives that of
/// the cell `by` along an axis.
template <int Axes, class V, class T, class Cells, class Squeeze>
WENO_INLINE Rates<V> mixed_stress(const Cells& cells, const Squeeze& squeeze,
                                  const Diffusion<T>& diffusion, int axis) {
  const auto value = [&](int field, int across, int by) {
    int at[3] = {0, 0, 0};
    at[across] = by;
    return cells(field, at[0], at[1], at[2]);
  };
  Rates<V> stress = {V(0), V(0), V(0), V(0)};
  WENO_UNROLL
  for (int t = 1; t < Axes; ++t) {
    const int across = axis_after(Axes, axis, t);
    const V scale = value(viscosity, axis, 0) *
                    (V(diffusion.per_width[across] * T(1.0 / 12)) * squeeze(across, 0));
    const auto slope = [&](int field) {
      return central(value(field, across, -2), value(field, across, -1), value(field, across, 1),
                     value(field, across, 2));
    };
    stress[axis] = fma(V(-2.0 / 3) * scale, slope(across), stress[axis]);
    stress[across] = scale * slope(axis);
    stress[3] = fma(value(across, axis, 0), stress[across], stress[3]);
  }
  stress[3] = fma(value(axis, axis, 0), stress[axis], stress[3]);
  return stress;
}

/// Six times the weight of the difference between the middle two of four cells, by their viscosity.
template <class V>
WENO_INLINE V near_weight(const V& before, const V& one, const V& other, const V& after) {
  return fma(V(3), one + other, before + after);
}

/// The same for the outer two of three.
template <class V>
WENO_INLINE V far_weight(const V& one, const V& between, const V& other) {
  return fma(V(-0.75), one + other, between);
}

/// The terms that differentiate twice along `axis`, for momentum and last for energy.
template <int Axes, class V, class T, class Cells, class Squeeze>
WENO_INLINE Rates<V> straight_along(const Cells& cells, const Squeeze& squeeze,
                                    const Diffusion<T>& diffusion, int axis) {
  const auto value = [&](int field, int by) {
    return cells(field, axis == 0 ? by : 0, axis == 1 ? by : 0, axis == 2 ? by : 0);
  };
  // The work of these stresses and the heat flux are both mu times a derivative of this.
  const auto potential = [&](int by) {
    V sum = fma(V(2.0 / 3) * value(axis, by), value(axis, by),
                V(diffusion.conduction) * value(specific_energy, by));
    WENO_UNROLL
    for (int t = 1; t < Axes; ++t) {
      const V across = value(axis_after(Axes, axis, t), by);
      sum = fma(V(0.5) * across, across, sum);
    }
    return sum;
  };
  V near[2];
  V far[2];
  WENO_UNROLL
  for (int i = 0; i < 2; ++i) {
    const int way = 2 * i - 1;
    const auto mu = [&](int by) { return value(viscosity, way * by) * squeeze(axis, way * by); };
    near[i] = near_weight(mu(-1), mu(0), mu(1), mu(2));
    far[i] = far_weight(mu(0), mu(1), mu(2));
    if (!diffusion.positivity) continue;
    // Cells two apart exchange against the gradient, which across a strong jump would take more
    // than the colder has. Both cells see the same test, so leaving the pair out is conservative.
    const V own = value(specific_energy, 0);
    const V other = value(specific_energy, 2 * way);
    V jump = abs(other - own);
    WENO_UNROLL
    for (int t = 0; t < Axes; ++t) {
      const int k = axis_after(Axes, axis, t);
      const V slip = value(k, 2 * way) - value(k, 0);
      jump = fma(slip, slip, jump);
    }
    const V loss = V(-0.25) * far[i] * jump;
    far[i] = select(loss < mu(0) * own && loss < mu(2) * other, far[i], V(0));
  }
  const auto side = [&](const auto& f, int way) {
    return fma(near[(way + 1) / 2], f(way) - f(0), far[(way + 1) / 2] * (f(2 * way) - f(0)));
  };
  const T per_width = diffusion.per_width[axis];
  const T scale = per_width * per_width * T(1.0 / 6);
  const auto scaled = [&](T factor) { return V(factor) * squeeze(axis, 0); };
  Rates<V> rate = {V(0), V(0), V(0), V(0)};
  WENO_UNROLL
  for (int k = 0; k < Axes; ++k) {
    const auto velocity = [&](int by) { return value(k, by); };
    rate[k] =
        scaled(k == axis ? scale * T(4.0 / 3) : scale) * (side(velocity, -1) + side(velocity, 1));
  }
  rate[3] = scaled(scale) * (side(potential, -1) + side(potential, 1));
  return rate;
}

/// Those of all the axes, and the drive.
template <int Axes, class V, class T, class Cells, class Squeeze>
WENO_INLINE Rates<V> straight_rates(const Cells& cells, const Squeeze& squeeze,
                                    const Diffusion<T>& diffusion) {
  Rates<V> rate = straight_along<Axes, V>(cells, squeeze, diffusion, 0);
  WENO_UNROLL
  for (int axis = 1; axis < Axes; ++axis) {
    const Rates<V> more = straight_along<Axes, V>(cells, squeeze, diffusion, axis);
    WENO_UNROLL
    for (int k = 0; k < 4; ++k) rate[k] = rate[k] + more[k];
  }
  WENO_UNROLL
  for (int k = 0; k < Axes; ++k) {
    rate[k] = rate[k] + V(diffusion.drive[k]);
    rate[3] = fma(V(diffusion.drive[k]), cells(k, 0, 0, 0), rate[3]);
  }
  return rate;
}

/// The new value of component `k + 1` of a `State`. `stress(axis, k, by)` is the `mixed_stress` of
/// the cell `by` along `axis`.
template <int Axes, class V, class T, class Stress, class Squeeze>
WENO_INLINE V diffused(int k, const V& value, const V& straight, const Stress& stress,
                       const Squeeze& squeeze, const Diffusion<T>& diffusion) {
  V mixed = V(0);
  WENO_UNROLL
  for (int axis = 0; axis < (Axes > 1 ? Axes : 0); ++axis) {
    const V term =
        V(diffusion.per_width[axis] * T(1.0 / 12)) * squeeze(axis, 0) *
        central(stress(axis, k, -2), stress(axis, k, -1), stress(axis, k, 1), stress(axis, k, 2));
    mixed = axis == 0 ? term : mixed + term;
  }
  return fma(V(diffusion.step), straight + mixed, value);
}

}  // namespace spillway::weno
