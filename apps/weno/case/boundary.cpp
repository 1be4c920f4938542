#include "weno/case/boundary.hpp"

#include <algorithm>
#include <span>

namespace spillway::weno {
namespace {

using Kind = FaceRule::Kind;

constexpr std::size_t max_rules = 256;

class FaceReader {
 public:
  FaceReader(Calculator& calculator, Physics& physics, int axis, int side)
      : calculator_(&calculator), physics_(&physics), axis_(axis), side_(side) {}

  /// Returns the rule's place in the list.
  int read(Node& node) {  // NOLINT(misc-no-recursion): a document's depth is bounded.
    FaceRule rule;
    if (node.kind != Node::Kind::map) {
      rule.kind = kind_in(node);
      if (rule.kind >= Kind::state) {
        constexpr std::array examples{
            "a state needs values: {type: state, density: 1, velocity: [...], pressure: 1}",
            "a far field needs values: {type: far-field, density: 1, velocity: [...], pressure: 1}",
            "an outlet needs a pressure: {type: outlet, pressure: 1}",
            "an inlet needs values: {type: inlet, velocity: [...], temperature: 1}"};
        throw node.error(examples.at(static_cast<int>(rule.kind) - static_cast<int>(Kind::state)));
      }
    } else if (const Section any(node, {"type", "density", "velocity", "pressure", "temperature",
                                        "if", "then", "else", "blowing", "relaxation",
                                        "total-pressure", "total-temperature", "direction"});
               any.find("if") == nullptr) {
      rule = with_values(any);
    } else {
      const Section choice(node, {"if", "then", "else"});
      rule = {.kind = Kind::choice, .condition = calculator_->expression(choice.required("if"))};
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
    return static_cast<Kind>(choice_in(
        node, {"periodic", "outflow", "slip", "no-slip", "state", "far-field", "outlet", "inlet"}));
  }

  [[nodiscard]] int axes() const { return physics_->grid.axes; }

  [[nodiscard]] FaceRule with_values(const Section& any) const {
    FaceRule rule{.kind = kind_in(any.required("type"))};
    Node& node = any.node();
    if (rule.kind == Kind::slip) {
      read_wall({node, {"type", "blowing"}}, rule);
    } else if (rule.kind == Kind::no_slip) {
      read_wall({node, {"type", "velocity", "temperature", "blowing"}}, rule);
    } else if (rule.kind == Kind::state || rule.kind == Kind::far_field) {
      rule.given = state_in({node, {"type", "density", "velocity", "pressure", "temperature"}},
                            *calculator_, axes());
    } else if (rule.kind == Kind::outlet) {
      const Section face(node, {"type", "pressure", "relaxation"});
      rule.given.first = calculator_->positive(face.required("pressure"));
      rule.relaxation = calculator_->above(0, face.with_default("relaxation", "0.5"));
    } else if (rule.kind != Kind::inlet) {
      const Section bare(node, {"type"});
    } else if (any.find("total-pressure") != nullptr || any.find("total-temperature") != nullptr) {
      read_totals({node, {"type", "total-pressure", "total-temperature", "direction"}}, rule);
    } else {
      read_inlet({node, {"type", "velocity", "temperature", "pressure"}}, rule);
    }
    return rule;
  }

  void read_wall(const Section& face, FaceRule& rule) const {
    if (Node* blowing = face.find("blowing")) rule.blowing = calculator_->expression(*blowing);
    if (rule.kind == Kind::slip) return;
    Node& velocity = face.with_zeros("velocity", axes());
    rule.given.velocity = calculator_->vector(velocity, axes());
    if (!rule.given.velocity[axis_].is_zero()) {
      throw velocity.error("a wall moves along itself, so its " +
                           axis_names(physics_->grid)[axis_] +
                           " component must be 0. For gas that comes through it, use blowing.");
    }
    if (Node* temperature = face.find("temperature")) {
      rule.isothermal = true;
      rule.given.second = calculator_->positive(*temperature);
    }
  }

  /// The speed of a constant velocity into the domain, which must not be below zero.
  [[nodiscard]] double inward(const Node& node, const FaceRule& rule) const {
    const double speed = (1 - 2 * side_) * rule.given.velocity[axis_].constant;
    if (speed < 0) throw node.error("at an inlet it must point into the grid");
    return speed;
  }

  void read_inlet(const Section& face, FaceRule& rule) const {
    Node& velocity = face.required("velocity");
    rule.given.velocity = calculator_->vector(velocity, axes());
    const Expression& heat = rule.given.second =
        calculator_->positive(face.required("temperature"));
    const double speed = inward(velocity, rule);
    if (Node* given = face.find("pressure")) {
      rule.given.first = calculator_->positive(*given);
    } else if (heat.count == 0 &&
               speed * speed >= physics_->gas.gamma * physics_->gas.constant * heat.constant) {
      throw velocity.error("this inlet is supersonic, so it needs a pressure too");
    }
  }

  void read_totals(const Section& face, FaceRule& rule) const {
    rule.kind = Kind::total_inlet;
    rule.given.first = calculator_->positive(face.required("total-pressure"));
    rule.given.second = calculator_->positive(face.required("total-temperature"));
    rule.given.velocity[axis_].constant = 1 - 2 * side_;
    if (Node* direction = face.find("direction")) {
      rule.given.velocity = calculator_->vector(*direction, axes());
      if (inward(*direction, rule) == 0 && rule.given.velocity[axis_].count == 0)
        throw direction->error("at an inlet it must point into the grid");
    }
  }

  Calculator* calculator_;
  Physics* physics_;
  int axis_;
  int side_;
};

bool is_wall(const FaceRule& rule) { return rule.kind == Kind::slip || rule.kind == Kind::no_slip; }

/// A face's rules follow those of the face before it, and end with its own. A periodic one has
/// none.
std::span<const FaceRule> rules_of(const Physics& physics, int axis, int side) {
  if (physics.grid.periodic[axis]) return {};
  const int face = 2 * axis + side;
  const int first = face == 0 ? 0 : physics.faces[(face - 1) / 2][(face - 1) % 2] + 1;
  return std::span(physics.rules).subspan(first, physics.faces[axis][side] + 1 - first);
}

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

GivenState state_in(const Section& section, Calculator& calculator, int axes) {
  const auto velocity = calculator.vector(section.with_zeros("velocity", axes), axes);
  const GivenPair given = pair_in(section);
  return {given.pair, calculator.positive(*given.first), calculator.positive(*given.second),
          velocity};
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
    std::array<bool, 2> periodic{};
    for (const int side : {0, 1}) {
      FaceReader reader(calculator, physics, axis, side);
      periodic.at(side) = reader.is_periodic(physics.faces[axis][side] = reader.read(*sides[side]));
    }
    physics.grid.periodic[axis] = periodic[0];
    if (periodic[0] != periodic[1]) {
      throw both.error("an axis is periodic on both faces or on neither");
    }
  }
  if (std::ranges::count(physics.grid.periodic, false) == 0) physics.rules.clear();
}

bool may_be_wall(const Physics& physics, int axis, int side) {
  return std::ranges::any_of(rules_of(physics, axis, side), is_wall);
}

bool may_be_open(const Physics& physics, int axis, int side) {
  return std::ranges::any_of(rules_of(physics, axis, side), [](const FaceRule& rule) {
    return !is_wall(rule) && rule.kind != Kind::choice;
  });
}

std::vector<std::array<int, 2>> walls_of(const Physics& physics) {
  std::vector<std::array<int, 2>> walls;
  for (int face = 0; face < 6; ++face) {
    if (may_be_wall(physics, face / 2, face % 2)) walls.push_back({face / 2, face % 2});
  }
  return walls;
}

}  // namespace spillway::weno
