#include "weno/solver/readings.hpp"

#include <algorithm>
#include <limits>

#include "spillway/reduce.hpp"
#include "weno/solver/slopes.hpp"

namespace spillway::weno {
namespace {

template <int N>
struct CellTotals {
  Slopes slopes;

  template <class Stencil>
  SPILLWAY_HOST_DEVICE Totals operator()(const Stencil& q, const Index<N>& index) const {
    const auto here = state_from<N, double>([&](int k) { return along<N>(q[k], 0, 0); });
    const auto [x, y, z] = slopes.vorticity<N>(q, cell_of(index));
    return {here[mass], here[energy], 0.5 * twice_kinetic(here, reciprocal(here[mass])),
            0.5 * (x * x + y * y + z * z)};
  }
};

/// The CFL number of a time step of 1.
template <class T>
struct Pace {
  T gamma;
  std::array<T, 3> per_width{};
  Viscosity<T> law;
  T diffusion = 0;  ///< The rate for a kinematic viscosity of 1.

  explicit Pace(const Physics& physics)
      : gamma(static_cast<T>(physics.gas.gamma)), law(physics.gas.viscosity_law<T>()) {
    // Diffusion alone is then stable up to a CFL number of 1.4, as advection alone is.
    const double factor = 3 * std::max(4.0 / 3, physics.gas.gamma / physics.gas.prandtl);
    for (int axis = 0; axis < physics.grid.axes; ++axis) {
      const double width = physics.grid.width[axis];
      per_width[axis] = static_cast<T>(1 / width);
      diffusion += static_cast<T>(factor / (width * width));
    }
  }

  /// Zero for a broken state.
  SPILLWAY_HOST_DEVICE T operator()(const State<T>& q, T* sound = nullptr) const {
    const T volume = reciprocal(q[mass]);
    const T e = (q[energy] - twice_kinetic(q, volume) / 2) * volume;
    const T c = root(gamma * (gamma - 1) * e);
    if (sound != nullptr) *sound = c;
    T rate = 0;
    for (int axis = 0; axis < 3; ++axis) rate += (abs(q[1 + axis]) * volume + c) * per_width[axis];
    rate += diffusion * law.at(e) * volume;
    return q[mass] > 0 && e > 0 && rate <= std::numeric_limits<T>::max() ? rate : 0;
  }
};

/// The same for what acts on a cell from outside.
struct OuterPace {
  Pace<double> pace;
  Grid grid;
  Gas gas;
  FaceIndex faces;
  bool forced;
  std::array<Expression, 3> force;
  std::array<double, 2> times;

  /// For the states that faces give, and for gas that has taken on a wall's speed and heat.
  /// Below zero if a face is broken at the first of the times.
  [[gnu::noinline]] SPILLWAY_HOST_DEVICE double of_faces(const Cell& cell, double density,
                                                         const FaceRule* rules,
                                                         const Instruction* code) const {
    double rate = 0;
    for (int i = 0; i < 4 * grid.axes; ++i) {
      const int axis = i / 4;
      const int when = i / 2 % 2;
      Cell ghost = cell;
      ghost[axis] += i % 2 == 0 ? -1 : 1;
      if (grid.periodic[axis] || (ghost[axis] >= 0 && ghost[axis] < grid.cells[axis])) continue;
      const FaceAt face(grid, faces, rules, code, ghost, axis, times[when]);
      const bool given = face.kind() == FaceRule::Kind::state;
      double here = given ? pace(face.given_state<double>(gas)) : 0;
      if (face.isothermal()) {
        here = pace(
            gas.state<double>(Pair::density_temperature, density, face.wall_temperature(), {}));
      }
      const bool sound = here > 0 || (!given && !face.isothermal());
      for (int k = 0; k < 3 && !given; ++k) here += abs(face.wall_velocity(k)) * pace.per_width[k];
      if (sound && std::isfinite(here)) {
        rate = larger(rate, here);
      } else if (when == 0) {
        return -1;
      }
    }
    return rate;
  }

  /// A stage takes the kinetic energy that the force adds in second order out of the internal
  /// energy, so the speed that it adds must stay below that of sound.
  [[gnu::noinline]] SPILLWAY_HOST_DEVICE double of_force(const Cell& cell, double sound,
                                                         const Instruction* code) const {
    double strongest = 0;
    for (const double time : times) {
      double sum = 0;
      for (int k = 0; k < grid.axes; ++k)
        sum += abs(evaluate(force[k], code, grid.centre(cell, time)));
      if (std::isfinite(sum)) strongest = larger(strongest, sum);
    }
    return strongest / sound;
  }
};

template <class T, int N>
struct CellHealth {
  Pace<T> pace;
  OuterPace outer;

  SPILLWAY_HOST_DEVICE Health::Words operator()(const std::array<T, N + 2>& fields,
                                                const Index<N>& index,
                                                std::span<const FaceRule> rules,
                                                std::span<const Instruction> code) const {
    const Cell& cells = outer.grid.cells;
    const Cell cell = cell_of(index);
    const std::uint64_t number = cell[0] + cells[0] * (cell[1] + cells[1] * cell[2]);
    T sound = 0;
    const State<T> q = state_from<N, T>([&](int k) { return fields[k]; });
    double rate = pace(q, &sound);
    if (rate == 0) return {~number, 0};
    const T volume = reciprocal(q[mass]);
    const double mach_squared = twice_kinetic(q, volume) * volume * reciprocal(sound * sound);
    bool at_face = false;
    for (int axis = 0; axis < N; ++axis)
      at_face = at_face || cell[axis] == 0 || cell[axis] == cells[axis] - 1;
    if (at_face && !rules.empty()) {
      const double of_faces = outer.of_faces(cell, fields[mass], rules.data(), code.data());
      if (of_faces < 0) return {~(number | Health::beyond), 0};
      rate = larger(rate, of_faces);
    }
    if (outer.forced) rate = larger(rate, outer.of_force(cell, sound, code.data()));
    Health::Words bits{};
    std::memcpy(bits.data(), &rate, sizeof(rate));
    std::memcpy(&bits[1], &mach_squared, sizeof(mach_squared));
    return bits;
  }
};

bool can_set_the_pace(const FaceRule& rule) {
  return rule.kind == FaceRule::Kind::state || rule.isothermal ||
         !std::ranges::all_of(rule.velocity, &Expression::is_zero);
}

}  // namespace

template <class T, int N>
Future<Totals> totals_of(const Fields<T, N>& q, const Grid& grid) {
  return sum("totals", read(q, star<2>, edges_of(grid)), position, operations(180.0 * N),
             CellTotals<N>{Slopes(grid)});
}

template <class T, int N>
Future<Health::Words> health_of(const Fields<T, N>& q, const Physics& physics,
                                const std::array<double, 2>& times) {
  const bool faces = std::ranges::any_of(physics.rules, can_set_the_pace);
  const bool forced = physics.force.has_value();
  const OuterPace outer{Pace<double>(physics),
                        physics.grid,
                        physics.gas,
                        physics.faces,
                        forced,
                        physics.force.value_or(std::array<Expression, 3>{}),
                        times};
  return max("health", read(q), position,
             table(std::span(physics.rules).first(faces ? physics.rules.size() : 0)),
             table(std::span(physics.code).first(faces || forced ? physics.code.size() : 0)),
             CellHealth<T, N>{Pace<T>(physics), outer});
}

#define INSTANCE(T, N)                                                                \
  template Future<Totals> totals_of<T, N>(const Fields<T, N>&, const Grid&);          \
  template Future<Health::Words> health_of<T, N>(const Fields<T, N>&, const Physics&, \
                                                 const std::array<double, 2>&);
WENO_FOR_EVERY_FLOW(INSTANCE)
#undef INSTANCE

}  // namespace spillway::weno
