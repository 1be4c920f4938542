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
  SPILLWAY_HOST_DEVICE T operator()(const State<T>& q) const {
    const T volume = reciprocal(q[mass]);
    const T e = (q[energy] - twice_kinetic(q, volume) / 2) * volume;
    const T c = root(gamma * (gamma - 1) * e);
    T rate = 0;
    for (int axis = 0; axis < 3; ++axis) rate += (abs(q[1 + axis]) * volume + c) * per_width[axis];
    rate += diffusion * law.at(e) * volume;
    return q[mass] > 0 && e > 0 && rate <= std::numeric_limits<T>::max() ? rate : 0;
  }
};

/// The same for the states that faces give, and for gas that has taken on a wall's speed and heat.
struct FacePace {
  Pace<double> pace;
  Grid grid;
  Gas gas;
  FaceIndex faces;
  std::array<double, 2> times;

  [[gnu::noinline]] SPILLWAY_HOST_DEVICE double operator()(const Cell& cell, double density,
                                                           const FaceRule* rules,
                                                           const Instruction* code) const {
    double rate = 0;
    for (int i = 0; i < 4 * grid.axes; ++i) {
      const int axis = i / 4;
      Cell ghost = cell;
      ghost[axis] += i % 2 == 0 ? -1 : 1;
      if (grid.periodic[axis] || (ghost[axis] >= 0 && ghost[axis] < grid.cells[axis])) continue;
      const FaceAt face(grid, faces, rules, code, ghost, axis, times[i / 2 % 2]);
      if (face.kind() == FaceRule::Kind::state)
        rate = larger(rate, pace(face.given_state<double>(gas)));
      if (face.kind() != FaceRule::Kind::no_slip) continue;
      double at_wall = 0;
      for (int k = 0; k < 3; ++k) at_wall += abs(face.wall_velocity(k)) * pace.per_width[k];
      if (face.isothermal()) {
        at_wall += pace(
            gas.state<double>(Pair::density_temperature, density, face.wall_temperature(), {}));
      }
      if (at_wall <= std::numeric_limits<double>::max()) rate = larger(rate, at_wall);
    }
    return rate;
  }
};

template <class T, int N>
struct CellHealth {
  Pace<T> pace;
  FacePace face_pace;

  SPILLWAY_HOST_DEVICE std::uint64_t operator()(const std::array<T, N + 2>& fields,
                                                const Index<N>& index,
                                                std::span<const FaceRule> rules,
                                                std::span<const Instruction> code) const {
    const Cell& cells = face_pace.grid.cells;
    const Cell cell = cell_of(index);
    double rate = pace(state_from<N, T>([&](int k) { return fields[k]; }));
    if (rate == 0)
      return ~static_cast<std::uint64_t>(cell[0] + cells[0] * (cell[1] + cells[1] * cell[2]));
    bool at_face = false;
    for (int axis = 0; axis < N; ++axis)
      at_face = at_face || cell[axis] == 0 || cell[axis] == cells[axis] - 1;
    if (at_face && !rules.empty())
      rate = larger(rate, face_pace(cell, fields[mass], rules.data(), code.data()));
    std::uint64_t bits = 0;
    std::memcpy(&bits, &rate, sizeof(bits));
    return bits;
  }
};

bool can_set_the_pace(const FaceRule& rule) {
  return rule.kind == FaceRule::Kind::state || rule.isothermal ||
         std::ranges::any_of(rule.velocity,
                             [](const Expression& v) { return v.count > 0 || v.constant != 0; });
}

}  // namespace

template <class T, int N>
Future<Totals> totals_of(const Fields<T, N>& q, const Grid& grid) {
  return sum("totals", read(q, star<2>, edges_of(grid)), position, CellTotals<N>{Slopes(grid)});
}

template <class T, int N>
Future<std::uint64_t> health_of(const Fields<T, N>& q, const Physics& physics,
                                const std::array<double, 2>& times) {
  const bool faces_count = std::ranges::any_of(physics.rules, can_set_the_pace);
  const auto if_needed = [&](const auto& values) {
    return std::span(values).first(faces_count ? values.size() : 0);
  };
  return max(
      "health", read(q), position, table(if_needed(physics.rules)), table(if_needed(physics.code)),
      CellHealth<T, N>{Pace<T>(physics),
                       {Pace<double>(physics), physics.grid, physics.gas, physics.faces, times}});
}

#define INSTANCE(T, N)                                                                \
  template Future<Totals> totals_of<T, N>(const Fields<T, N>&, const Grid&);          \
  template Future<std::uint64_t> health_of<T, N>(const Fields<T, N>&, const Physics&, \
                                                 const std::array<double, 2>&);
WENO_FOR_EVERY_FLOW(INSTANCE)

}  // namespace spillway::weno
