#pragma once

// The Euler flux through one face: local Lax-Friedrichs splitting with a speed for each
// characteristic field, and WENO on the split fluxes (Shu 1998, procedure 2.10). Every sum is
// ordered so that a mirrored stencil gives exactly the mirrored flux.

#include "weno/numerics/positivity.hpp"
#include "weno/numerics/reconstruction.hpp"
#include "weno/numerics/state.hpp"

namespace spillway::weno {

template <class T>
struct FluxSettings {
  int axes;
  Weights weights;
  bool positivity;
  T epsilon;
  T gamma;
  T per_gamma_less_one;
  bool central = false;  ///< Only the faces near a rough cell get this flux.
};

/// Twice the flux of one field, times `scale`. In cell `s` the field is `amount(s)`, and its flux
/// is that times the cell's velocity, plus `push(s) / scale`.
template <int R, class V, class Amount, class Push>
WENO_INLINE V field_flux(const V (&u)[2 * R], const V& speed, const V& scale, const Amount& amount,
                         const Push& push, Weights weights, const V& epsilon) {
  const V split = speed * scale;
  V rightward[2 * R - 1];
  V leftward[2 * R - 1];
  WENO_UNROLL
  for (int s = 0; s < 2 * R; ++s) {
    const V field = amount(s);
    const V rest = push(s);
    if (s < 2 * R - 1) rightward[s] = fma(fma(u[s], scale, split), field, rest);
    if (s > 0) leftward[2 * R - 1 - s] = fma(fma(u[s], scale, -split), field, rest);
  }
  return reconstruct<R>(rightward, weights, epsilon) + reconstruct<R>(leftward, weights, epsilon);
}

/// The largest magnitude of `u + sign * c` in the stencil.
template <int R, class V, class Cells>
WENO_INLINE V fastest(const V (&u)[2 * R], const Cells& cells, int sign) {
  V speed = V(0);
  WENO_UNROLL
  for (int s = 0; s < 2 * R; ++s) {
    const V c = cells(s, sound_speed);
    const V here = abs(sign == 0 ? u[s] : fma(V(sign), c, u[s]));
    speed = s == 0 ? here : larger(speed, here);
  }
  return speed;
}

/// A wave that the flow lacks has an extremum at every face, where Z weights with a vanishing
/// epsilon give only order 4. So a thousandth of the squared jump in flux across the face counts as
/// smooth. Beside a discontinuity that jump is small, and the weights stay as sharp as ever.
template <int R, class V, class T, class Cells>
WENO_INLINE V epsilon_at(const Cells& cells, const V& mass_scale, const V& per_c, const V& drift,
                         const FluxSettings<T>& settings) {
  if (settings.weights == Weights::js) return V(settings.epsilon);
  const auto jump = [&](int field, const V& scale) {
    return (cells(R, field) - cells(R - 1, field)) * scale;
  };
  const V stress_scale = mass_scale * per_c;
  const V jumps[4] = {jump(momentum, mass_scale), jump(pressure, stress_scale),
                      jump(momentum + 1, stress_scale * drift),
                      jump(momentum + 2, stress_scale * drift)};
  V squares = jumps[0] * jumps[0];
  WENO_UNROLL
  for (int k = 1; k < 4; ++k) squares = fma(jumps[k], jumps[k], squares);
  return fma(V(4e-3), squares, V(settings.epsilon));  // The scales are for the sum of two cells.
}

/// The least speed at which the entropy and shear fields are split. Across a stream that runs along
/// the grid their own speed is near zero, so nothing evens out the rows behind a shock, and it
/// breaks up (Quirk 1994). This rises to the square of the Mach number times c, but no further than
/// c, and only where the pressure jumps. So slow flow, contacts and slip lines do not feel it.
/// Jumps under 2e-5 of density * c^2 do not count, or rounding errors would set it off.
template <int R, class V, class Cells>
WENO_INLINE V least_drift(const Cells& cells, const V& kinetic, const V& c, const V& per_c,
                          const V& mass_scale) {
  const V jump = abs(cells(R, pressure) - cells(R - 1, pressure));
  const V unrest = fma(V(1000) * mass_scale, jump, V(-0.01) * c);
  return smaller(V(2) * kinetic * per_c, smaller(c, unrest));
}

/// `cells(s, field)` gives the sweep's fields of the 2 R cells around the face.
template <int R, class V, Lanes lanes = Lanes::together, class T, class Cells>
WENO_INLINE State<V> face_flux(const Cells& cells, const FluxSettings<T>& settings) {
  // The eigenvectors are those of the mass-weighted velocity and the mean sound speed. Fields are
  // scaled by this state, so that their fluxes have no dimension.
  const auto both = [&](int field) { return cells(R - 1, field) + cells(R, field); };
  const V c = V(0.5) * both(sound_speed);
  const V impedance = both(mass) * c;
  const V mass_scale = reciprocal(impedance);
  const V per_c = mass_scale * both(mass);
  const V per_mass = mass_scale * c;
  const V v[3] = {both(1) * per_mass, both(2) * per_mass, both(3) * per_mass};
  const V kinetic = V(0.5) * fma(v[2], v[2], fma(v[1], v[1], v[0] * v[0]));

  V u[2 * R];
  V heat[2 * R];  // The energy in the frame of that velocity.
  WENO_UNROLL
  for (int s = 0; s < 2 * R; ++s) {
    u[s] = cells(s, normal_velocity);
    heat[s] = fma(-v[0], cells(s, momentum), fma(kinetic, cells(s, mass), cells(s, energy)));
  }
  const V own_drift = fastest<R>(u, cells, 0);
  const V epsilon = epsilon_at<R>(cells, mass_scale, per_c, own_drift, settings);
  const V drift = larger(own_drift, least_drift<R>(cells, kinetic, c, per_c, mass_scale));

  V shear[3] = {V(0), V(0), V(0)};
  WENO_UNROLL
  for (int t = 1; t < 3; ++t) {
    if (t >= settings.axes) break;
    forget_loads<lanes>();

    WENO_UNROLL
    for (int s = 0; s < 2 * R; ++s) heat[s] = fma(-v[t], cells(s, momentum + t), heat[s]);
    const auto slip = [&](int s) { return fma(-v[t], cells(s, mass), cells(s, momentum + t)); };
    shear[t] = V(0.5) * impedance * c *
               field_flux<R>(
                   u, drift, mass_scale * per_c, slip, [](int) { return V(0); }, settings.weights,
                   epsilon);
  }

  forget_loads<lanes>();
  const V stiffness = c * V(settings.per_gamma_less_one);
  const V compliance = (V(settings.gamma) - V(1)) * per_c * per_c;
  const V sound_scale = mass_scale * compliance;
  const auto force = [&](int s) { return cells(s, pressure) * sound_scale; };
  const auto work = [&](int s) { return force(s) * (u[s] - v[0]); };
  const V entropy = field_flux<R>(
      u, drift, mass_scale, [&](int s) { return fma(-compliance, heat[s], cells(s, mass)); },
      [&](int s) { return -work(s); }, settings.weights, epsilon);
  V sound[2];
  WENO_UNROLL
  for (int way = 0; way < 2; ++way) {
    forget_loads<lanes>();
    const V signed_stiffness = way == 0 ? stiffness : -stiffness;
    sound[way] = field_flux<R>(
        u, fastest<R>(u, cells, 1 - 2 * way), sound_scale,
        [&](int s) {
          return fma(signed_stiffness, fma(-v[0], cells(s, mass), cells(s, momentum)), heat[s]);
        },
        [&](int s) { return fma(signed_stiffness, force(s), work(s)); }, settings.weights, epsilon);
  }

  forget_loads<lanes>();
  const V compression = V(0.25) * impedance * (sound[0] + sound[1]);
  const V thrust = V(0.25) * impedance * c * (sound[0] - sound[1]);
  const V flow = fma(V(0.5) * impedance, entropy, compression);
  const V power = fma(v[2], shear[2], fma(v[1], shear[1], v[0] * thrust));
  const State<V> flux = {flow, fma(v[0], flow, thrust), fma(v[1], flow, shear[1]),
                         fma(v[2], flow, shear[2]),
                         fma(stiffness * c, compression, fma(kinetic, flow, power))};
  return settings.positivity ? keep_positive(flux, cells, R - 1) : flux;
}

}  // namespace spillway::weno
