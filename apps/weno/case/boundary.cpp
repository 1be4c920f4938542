#include "weno/case/boundary.hpp"

#include <algorithm>

namespace spillway::weno {
namespace {

using Kind = FaceRule::Kind;

constexpr std::size_t max_rules = 256;

class FaceReader {
 public:
  FaceReader(Calculator& calculator, Physics& physics, int axis)
      : calculator_(&calculator), physics_(&physics), axis_(axis) {}

  /// Returns the rule's place in the list.
  int read(Node& node) {  // NOLINT(misc-no-recursion): a document's depth is bounded.
    FaceRule rule;
    if (node.kind != Node::Kind::map) {
      rule.kind = kind_in(node);
      if (rule.kind == Kind::state) {
        throw node.error(
            "a state needs values: {type: state, density: 1, velocity: [...], pressure: 1}");
      }
    } else if (const Section any(node, {"type", "density", "velocity", "pressure", "temperature",
                                        "if", "then", "else"});
               any.find("if") == nullptr) {
      rule = with_values(any);
    } else {
      const Section choice(node, {"if", "then", "else"});
      rule = {.kind = Kind::choice, .first = calculator_->expression(choice.required("if"))};
      rule.then = read(choice.required("then"));
      rule.otherwise = read(choice.required("else"));
      if (is_periodic(rule.then) || is_periodic(rule.otherwise)) {
        throw node.error("a face cannot be periodic in part");
      }
    }
    if (physics_->rules.size() == max_rules)
      throw node.error("the faces are past the limit of 256 rules");
    physics_->rules.push_back(rule);
    return static_cast<int>(physics_->rules.size()) - 1;
  }

  [[nodiscard]] bool is_periodic(int rule) const {
    return physics_->rules[rule].kind == Kind::periodic;
  }

 private:
  static Kind kind_in(const Node& node) {
    return static_cast<Kind>(choice_in(node, {"periodic", "outflow", "slip", "no-slip", "state"}));
  }

  [[nodiscard]] FaceRule with_values(const Section& any) const {
    FaceRule rule{.kind = kind_in(any.required("type"))};
    Names keys{"type"};
    if (rule.kind == Kind::no_slip) keys = {"type", "velocity", "temperature"};
    if (rule.kind == Kind::state) keys = {"type", "density", "velocity", "pressure", "temperature"};
    const Section face(any.node(), keys);
    if (keys.size() == 1) return rule;

    const int axes = physics_->grid.axes;
    Node& velocity = face.with_zeros("velocity", axes);
    rule.velocity = calculator_->vector(velocity, axes);
    if (rule.kind == Kind::state) {
      const GivenPair given = pair_in(face);
      rule.pair = given.pair;
      rule.first = calculator_->positive(*given.first);
      rule.second = calculator_->positive(*given.second);
      return rule;
    }
    if (!rule.velocity[axis_].is_zero()) {
      throw velocity.error("a wall moves along itself, so its " +
                           axis_names(physics_->grid)[axis_] +
                           " component must be 0. For an inflow use {type: state}.");
    }
    if (const Node* temperature = face.find("temperature")) {
      rule.isothermal = true;
      rule.first = calculator_->positive(*temperature);
    }
    return rule;
  }

  Calculator* calculator_;
  Physics* physics_;
  int axis_;
};

}  // namespace

GivenPair pair_in(const Section& section) {
  Node* density = section.find("density");
  Node* pressures = section.find("pressure");
  Node* temperature = section.find("temperature");
  if (std::ranges::count(std::array{density, pressures, temperature}, nullptr) != 1) {
    throw section.node().error("give exactly two of density, pressure and temperature");
  }
  if (temperature == nullptr) return {Pair::density_pressure, density, pressures};
  if (pressures == nullptr) return {Pair::density_temperature, density, temperature};
  return {Pair::pressure_temperature, pressures, temperature};
}

Names axis_names(const Grid& grid) {
  Names names{"x", "y", "z"};
  names.resize(grid.axes);
  return names;
}

void read_boundary(Node& node, Calculator& calculator, Physics& physics) {
  const Names axes = axis_names(physics.grid);
  for (int axis = 0; axis < physics.grid.axes; ++axis) {
    Node& both = node.kind == Node::Kind::text ? node : Section(node, axes).required(axes[axis]);
    const std::vector<Node*> sides = both.kind == Node::Kind::list
                                         ? items_in(both, "one rule, or a pair [low, high]", 2)
                                         : std::vector{&both, &both};
    FaceReader reader(calculator, physics, axis);
    const auto [low, high] = physics.faces[axis] = {reader.read(*sides[0]), reader.read(*sides[1])};
    physics.grid.periodic[axis] = reader.is_periodic(low);
    if (reader.is_periodic(low) != reader.is_periodic(high)) {
      throw both.error("an axis is periodic on both faces or on neither");
    }
  }
  if (std::ranges::count(physics.grid.periodic, false) == 0) physics.rules.clear();
}

}  // namespace spillway::weno
