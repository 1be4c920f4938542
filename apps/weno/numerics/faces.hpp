#pragma once

#include <array>
#include <cstdint>

#include "weno/numerics/gas.hpp"
#include "weno/numerics/grid.hpp"

namespace spillway::weno {

/// A state as expressions.
struct GivenState {
  Pair pair = Pair::density_pressure;
  Expression first{};  ///< This and the next are the quantities that `pair` names.
  Expression second{};
  std::array<Expression, 3> velocity{};

  template <class T>
  [[nodiscard]] SPILLWAY_HOST_DEVICE State<T> at(const Point& point, const Gas& gas,
                                                 const Instruction* code) const {
    std::array<double, 3> v{};
    for (int k = 0; k < 3; ++k) v[k] = evaluate(velocity[k], code, point);
    return gas.state<T>(pair, evaluate(first, code, point), evaluate(second, code, point), v);
  }
};

/// What a face of the domain is, or a choice between two such rules.
struct FaceRule {
  // clang-format off
  enum class Kind : std::uint8_t {
    periodic, outflow, slip, no_slip, state, far_field, outlet, inlet, total_inlet, choice,
  };
  // clang-format on

  Kind kind = Kind::periodic;
  bool isothermal = false;
  /// Of a wall, an inlet or an outlet: as much as it has of a pressure, a temperature and a
  /// velocity. A total inlet has its totals here, and its direction.
  GivenState given{.pair = Pair::pressure_temperature};
  Expression blowing{};
  double relaxation = 0;  ///< Of an outlet.
  Expression condition{};
  int then = 0;
  int otherwise = 0;
};

/// Where each face's rule is in the list of rules, by axis and side.
using FaceIndex = std::array<std::array<int, 2>, 3>;

/// The rule that holds at one ghost at one time.
class FaceAt {
 public:
  /// `ghost` lies beyond a face of `axis`. `rules` and `code` are in the device's memory.
  SPILLWAY_HOST_DEVICE FaceAt(const Grid& grid, const FaceIndex& faces, const FaceRule* rules,
                              const Instruction* code, const Cell& ghost, int axis, double time)
      : code_(code),
        centre_(grid.centre(ghost, time)),
        on_face_(centre_),
        axis_(axis),
        high_(ghost[axis] >= 0) {
    on_face_[axis] = grid.face(axis, high_ ? grid.cells[axis] : 0);
    rule_ = &rules[faces[axis][high_ ? 1 : 0]];
    while (rule_->kind == FaceRule::Kind::choice)
      rule_ = &rules[value(rule_->condition) != 0 ? rule_->then : rule_->otherwise];
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE FaceRule::Kind kind() const { return rule_->kind; }
  [[nodiscard]] SPILLWAY_HOST_DEVICE int axis() const { return axis_; }
  [[nodiscard]] SPILLWAY_HOST_DEVICE double outward() const { return high_ ? 1 : -1; }
  [[nodiscard]] SPILLWAY_HOST_DEVICE bool isothermal() const { return rule_->isothermal; }
  [[nodiscard]] SPILLWAY_HOST_DEVICE double relaxation() const { return rule_->relaxation; }

  [[nodiscard]] SPILLWAY_HOST_DEVICE bool is_wall() const {
    return kind() == FaceRule::Kind::slip || kind() == FaceRule::Kind::no_slip;
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE double pressure() const { return value(rule_->given.first); }

  [[nodiscard]] SPILLWAY_HOST_DEVICE double temperature() const {
    return value(rule_->given.second);
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE double velocity(int k) const {
    if (k == axis_ && !rule_->blowing.is_zero()) return -outward() * value(rule_->blowing);
    return value(rule_->given.velocity[k]);
  }

  /// At the ghost's own centre, so that an exact solution can be given as it is.
  template <class T>
  [[nodiscard]] SPILLWAY_HOST_DEVICE State<T> given_state(const Gas& gas) const {
    return rule_->given.at<T>(centre_, gas, code_);
  }

 private:
  [[nodiscard]] SPILLWAY_HOST_DEVICE double value(const Expression& expression) const {
    return evaluate(expression, code_, on_face_);
  }

  const Instruction* code_;
  Point centre_;
  Point on_face_;
  int axis_;
  bool high_;
  const FaceRule* rule_;
};

/// What acts on the gas from outside, at one time. Its pointers are into the device's memory.
struct Surroundings {
  Grid grid;
  FaceIndex faces;
  std::array<Expression, 3> force;  ///< Zero if the case has none.
  const FaceRule* rules;
  const Instruction* code;
  double time;

  [[nodiscard]] SPILLWAY_HOST_DEVICE FaceAt face_at(const Cell& ghost, int axis) const {
    return {grid, faces, rules, code, ghost, axis, time};
  }
};

}  // namespace spillway::weno
