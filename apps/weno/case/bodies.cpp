#include "weno/case/bodies.hpp"

#include <algorithm>

#include "common/endings.hpp"
#include "weno/bodies/surface.hpp"
#include "weno/case/boundary.hpp"

namespace spillway::weno {
namespace {

std::shared_ptr<const Surface> surface_in(const Section& shape, Calculator& calculator,
                                          CaseFiles& files) {
  const CaseFile file = files.named(shape);
  const double scale = calculator.above(0, shape.with_default("scale", "1"));
  Corner offset{};
  for (int axis = 0; const Node* item : items_in(shape.with_zeros("offset", 3), "a list of 3", 3))
    offset.at(axis++) = calculator.number(*item);
  Mesh mesh;
  try {
    files.together([&] { mesh = read_stl(file.path); });
  } catch (const FileError& error) {
    throw FileError(file.origin + ": " + error.what());
  }
  files.remember(digest_of({reinterpret_cast<const char*>(mesh.triangles.data()),
                            mesh.triangles.size() * sizeof(Triangle)}));
  for (Triangle& triangle : mesh.triangles) {
    for (int i = 0; i < 9; ++i)
      triangle[i / 3][i % 3] = scale * triangle[i / 3][i % 3] + offset[i % 3];
  }
  return std::make_shared<Surface>(std::move(mesh));
}

void read_shape(Node& node, Calculator& calculator, CaseFiles& files, int axes, Body& body) {
  const auto is_stl = [](const Node* name) {
    return name != nullptr && apps::ends_in_one_of(name->text, " .stl ");
  };
  if (apps::ends_in_one_of(node.text, " .stl .npy .h5 "))
    throw node.error("write a file as {file: " + in_quotes(node.text) + '}');
  if (node.kind != Node::Kind::map) {
    body.shape = calculator.expression(node);
    const auto code = std::span(calculator.code()).subspan(body.shape.first, body.shape.count);
    if (std::ranges::any_of(code, [](const Instruction& each) {
          return each.op == Op::variable && each.variable == 3;
        }))
      throw node.error("bodies stand still, so a shape cannot depend on t");
    if (!code.empty() && code.back().op >= Op::less && code.back().op != Op::choose) {
      throw node.error(
          "a shape is the distance to the surface, negative inside, and not a condition. "
          "For a < b, write a - b; join shapes with min, and intersect them with max.");
    }
  } else if (!is_stl(node.find("file"))) {
    body.field = files.named(Section(node, {"file", "dataset"}));
  } else if (axes < 3) {
    throw node.error("an STL surface needs a grid of three axes");
  } else {
    body.surface = surface_in({node, {"file", "scale", "offset"}}, calculator, files);
  }
}

FaceRule rule_in(Node& node, const Section& section, Calculator& calculator,
                 const Physics& physics) {
  if (choice_in(section.required("type"), {"slip", "no-slip"}) == 0) {
    const Section bare(node, {"name", "shape", "type"});
    return {.kind = FaceRule::Kind::slip};
  }
  FaceRule rule{.kind = FaceRule::Kind::no_slip};
  if (Node* velocity = section.find("velocity"))
    rule.given.velocity = calculator.vector(*velocity, physics.grid.axes);
  if (Node* temperature = section.find("temperature")) {
    rule.isothermal = true;
    rule.given.second = calculator.positive(*temperature);
  }
  return rule;
}

}  // namespace

void read_bodies(Node& list, Calculator& calculator, CaseFiles& files, Physics& physics) {
  for (Node* node : items_in(list, "a list of bodies, as in [{shape: ..., type: slip}]")) {
    if (physics.bodies.size() == most_bodies)
      throw node->error("the bodies are past the limit of 64. One shape may have many parts.");
    const Section section(*node, {"name", "shape", "type", "velocity", "temperature"});
    const Node& name =
        section.with_default("name", "body" + std::to_string(physics.bodies.size() + 1));
    Body body{.name = checked_name(name, text_in(name, "a name")), .origin = node->origin()};
    if (std::ranges::count(physics.bodies, body.name, &Body::name) > 0)
      throw name.error("another body has this name");
    physics.rules.push_back(rule_in(*node, section, calculator, physics));
    read_shape(section.required("shape"), calculator, files, physics.grid.axes, body);
    physics.bodies.push_back(std::move(body));
  }
}

}  // namespace spillway::weno
