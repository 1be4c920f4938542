#pragma once

#include <array>
#include <cstdint>

#include "weno/numerics/gas.hpp"
#include "weno/numerics/grid.hpp"

namespace spillway::weno {

/// What a face of the domain is, or a choice between two such rules.
struct FaceRule {
  enum class Kind : std::uint8_t { periodic, outflow, slip, no_slip, state, choice };

  Kind kind = Kind::periodic;
  bool isothermal = false;
  Pair pair = Pair::density_pressure;
  /// Of a state, the quantities that `pair` names. `first` is also a wall's temperature, and the
  /// condition of a choice.
  Expression first{};
  Expression second{};
  std::array<Expression, 3> velocity{};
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
      : code_(code), centre_(grid.centre(ghost, time)), on_face_(centre_) {
    const bool high = ghost[axis] >= 0;
    on_face_[axis] =
        grid.lower[axis] + (high ? static_cast<double>(grid.cells[axis]) * grid.width[axis] : 0);
    rule_ = &rules[faces[axis][high ? 1 : 0]];
    while (rule_->kind == FaceRule::Kind::choice) {
      rule_ = &rules[evaluate(rule_->first, code, on_face_) != 0 ? rule_->then : rule_->otherwise];
    }
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE FaceRule::Kind kind() const { return rule_->kind; }
  [[nodiscard]] SPILLWAY_HOST_DEVICE bool isothermal() const { return rule_->isothermal; }

  [[nodiscard]] SPILLWAY_HOST_DEVICE bool is_wall() const {
    return kind() == FaceRule::Kind::slip || kind() == FaceRule::Kind::no_slip;
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE double wall_velocity(int k) const {
    return evaluate(rule_->velocity[k], code_, on_face_);
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE double wall_temperature() const {
    return evaluate(rule_->first, code_, on_face_);
  }

  /// At the ghost's own centre, so that an exact solution can be given as it is.
  template <class T>
  [[nodiscard]] SPILLWAY_HOST_DEVICE State<T> given_state(const Gas& gas) const {
    std::array<double, 3> velocity{};
    for (int k = 0; k < 3; ++k) velocity[k] = evaluate(rule_->velocity[k], code_, centre_);
    return gas.state<T>(rule_->pair, evaluate(rule_->first, code_, centre_),
                        evaluate(rule_->second, code_, centre_), velocity);
  }

 private:
  const Instruction* code_;
  Point centre_;
  Point on_face_;
  const FaceRule* rule_;
};

}  // namespace spillway::weno
