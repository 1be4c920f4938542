#include "weno/case/case.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "weno/case/boundary.hpp"
#include "weno/case/names.hpp"
#include "weno/case/values.hpp"

namespace spillway::weno {
namespace {

constexpr std::int64_t max_cells_along = std::int64_t{1} << 30;
constexpr double max_cells = 0x1p44;
constexpr std::int64_t max_steps = 1'000'000'000'000;

/// A number in its shortest form, and other text as it is.
std::string normalised(const std::string& text) {
  double number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  return error == std::errc{} && stop == end ? text_of(number) : text;
}

/// Checkpoints are matched by this text, so a case must always give the text that it gave when the
/// checkpoint format was fixed. A key that is newer than that may have a line only off its default.
std::string identity_of(const Node& root) {
  std::vector<std::string> lines;
  for (std::vector<std::pair<std::string, const Node*>> open{{"", &root}}; !open.empty();) {
    const auto [path, node] = open.back();
    open.pop_back();
    if (path == "output" || path == "time.end" || path == "time.steps") continue;
    // A file is known by its contents, so that a run can be moved.
    const bool file =
        path.starts_with("initial.") && (node->key == "file" || node->key == "snapshot");
    if (node->kind == Node::Kind::text)
      lines.push_back(path + ": " + (file ? "given" : normalised(node->text)));
    const std::string prefix = path.empty() ? "" : path + '.';
    int index = 0;
    for (const Node& item : node->items) {
      const std::string name = node->kind == Node::Kind::list ? std::to_string(index++) : item.key;
      open.emplace_back(prefix + name, &item);
    }
  }
  std::ranges::sort(lines);
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  return text;
}

class CaseReader {
 public:
  CaseReader(Node& root, std::filesystem::path folder)
      : root_(root, {"grid", "gas", "scheme", "initial", "boundary", "time", "force", "output",
                     "constants"}),
        gas_(root_.section("gas", {"gamma", "viscosity", "prandtl", "constant", "sutherland"})),
        calculator_(root_.find("constants"), gas_.with_default("gamma", "1.4")),
        folder_(std::move(folder)) {}

  Case read() && {
    read_grid({root_.required("grid"), {"cells", "lower", "upper"}});
    read_gas();
    read_scheme(root_.section("scheme", {"order", "weights", "cfl", "precision", "positivity"}));
    read_initial({root_.required("initial"),
                  {"density", "velocity", "pressure", "temperature", "snapshot"}});
    read_boundary(root_.required("boundary"), calculator_, case_.physics);
    case_.boundary_origin = root_.required("boundary").origin();
    read_time({root_.required("time"), {"end", "dt", "steps", "start", "refresh"}});
    if (Node* force = root_.find("force")) case_.physics.force = calculator_.vector(*force, axes());
    read_output(root_.section("output", {"times", "interval", "picture", "history"}));
    case_.physics.code = calculator_.code();
    case_.resolved = to_yaml(root_.node());
    case_.identity = identity_of(root_.node());
    return std::move(case_);
  }

 private:
  [[nodiscard]] int axes() const { return case_.physics.grid.axes; }

  [[nodiscard]] std::vector<Node*> by_axis(Node& node) const {
    return items_in(node, "a list of " + std::to_string(axes()) + ", one for each axis", axes());
  }

  void read_grid(const Section& section) {
    Grid& grid = case_.physics.grid;
    Node& list = section.required("cells");
    grid.axes = std::clamp(static_cast<int>(list.items.size()), 1, 3);
    const auto cells = items_in(list, "a list of one to three counts, as in [400, 100]", grid.axes);
    const auto lower = by_axis(section.with_zeros("lower", grid.axes));
    const auto upper = by_axis(section.required("upper"));
    double all = 1;
    for (int axis = 0; axis < grid.axes; ++axis) {
      grid.cells[axis] = calculator_.whole(*cells[axis], 1, max_cells_along);
      const auto count = static_cast<double>(grid.cells[axis]);
      all *= count;
      grid.lower[axis] = calculator_.number(*lower[axis]);
      grid.width[axis] =
          (calculator_.above(grid.lower[axis], *upper[axis]) - grid.lower[axis]) / count;
      if (!std::isnormal(grid.width[axis] * grid.width[axis])) {
        throw upper[axis]->error("cells would be " + text_of(grid.width[axis]) +
                                 " wide; use other units");
      }
    }
    if (all > max_cells) throw list.error("the grid is past the limit of 2^44 cells");
  }

  void read_gas() {
    Gas& gas = case_.physics.gas;
    gas.gamma = calculator_.above(1, gas_.required("gamma"));
    Node* constants = root_.find("constants");
    if (const Node* own = constants != nullptr ? constants->find("gamma") : nullptr;
        own != nullptr && calculator_.number(*own) != gas.gamma) {
      throw own->error("the gas has a gamma of " + text_of(gas.gamma) +
                       ". Set gas.gamma, which expressions know as gamma.");
    }
    gas.viscosity = calculator_.at_least(0, gas_.with_default("viscosity", "0"));
    gas.prandtl = calculator_.above(0, gas_.with_default("prandtl", "0.71"));
    gas.constant = calculator_.above(0, gas_.with_default("constant", "1"));
    if (Node* node = gas_.find("sutherland")) {
      const Section law(*node, {"reference", "constant"});
      gas.reference_temperature = calculator_.above(0, law.required("reference"));
      gas.sutherland_temperature = calculator_.at_least(0, law.required("constant"));
      if (gas.viscosity == 0)
        throw node->error("give gas.viscosity too: its value at the reference temperature");
    }
  }

  void read_scheme(const Section& section) {
    Scheme& scheme = case_.physics.scheme;
    const Node& order = section.with_default("order", "5");
    const double given = calculator_.number(order);
    if (given != 3 && given != 5 && given != 7 && given != 9) {
      throw order.error("it must be 3, 5, 7 or 9, but is " + text_of(given));
    }
    scheme.order = static_cast<int>(given);
    scheme.weights =
        static_cast<Weights>(choice_in(section.with_default("weights", "z"), {"z", "js"}));
    scheme.cfl = calculator_.above(0, section.with_default("cfl", "0.5"));
    scheme.single_precision =
        choice_in(section.with_default("precision", "float64"), {"float64", "float32"}) == 1;
    scheme.positivity = switch_in(section.with_default("positivity", "true"));
  }

  /// A file's name starts at the case's folder, and on the command line at the current one.
  [[nodiscard]] InputFile file_in(Node& node) const {
    const std::filesystem::path name = text_in(node, "a file's name");
    if (name.empty()) throw node.error("the file's name is empty");
    const std::filesystem::path path = node.is_override() ? name : folder_ / name;
    node.text = std::filesystem::absolute(path).string();
    return {path, "", node.origin()};
  }

  InitialField field_in(Node& node, bool positive) {
    if (node.kind != Node::Kind::map) {
      if (node.text.ends_with(".npy"))
        throw node.error("write a file as {file: " + in_quotes(node.text) + '}');
      return {positive ? calculator_.positive(node) : calculator_.expression(node)};
    }
    const Section source(node, {"file", "dataset"});
    InputFile file = file_in(source.required("file"));
    if (const Node* dataset = source.find("dataset")) file.dataset = text_in(*dataset, "a name");
    return {{}, file};
  }

  void read_initial(const Section& section) {
    Initial& initial = case_.initial;
    initial.origin = section.node().origin();
    if (Node* snapshot = section.find("snapshot")) {
      // On the command line it replaces the file's own start, which is how a run is continued.
      snapshot_overrides_ = snapshot->is_override();
      section.node().items.remove_if(
          [&](const Node& other) { return snapshot_overrides_ && !other.is_override(); });
      if (section.node().items.size() > 1)
        throw snapshot->error("a snapshot is the whole start; give nothing beside it");
      initial.snapshot = file_in(*snapshot);
      return;
    }
    const GivenPair given = pair_in(section);
    initial.pair = given.pair;
    initial.first = field_in(*given.first, true);
    initial.second = field_in(*given.second, true);
    const auto velocity = by_axis(section.with_zeros("velocity", axes()));
    for (int axis = 0; axis < axes(); ++axis)
      initial.velocity[axis] = field_in(*velocity[axis], false);
  }

  void read_time(const Section& section) {
    Timing& time = case_.time;
    time.origin = section.node().origin();
    if (snapshot_overrides_) {
      section.node().items.remove_if(
          [](const Node& key) { return key.key == "start" && !key.is_override(); });
    }
    if (!case_.initial.snapshot || section.find("start") != nullptr) {
      time.start = calculator_.number(section.with_default("start", "0"));
    }
    if (const Node* steps = section.find("steps"))
      time.steps = calculator_.whole(*steps, 0, max_steps);
    if (!time.steps || section.find("end") != nullptr) {
      time.end = calculator_.at_least(time.start.value_or(-HUGE_VAL), section.required("end"));
    }
    if (const Node* dt = section.find("dt")) time.dt = calculator_.above(0, *dt);
    time.refresh = calculator_.whole(section.with_default("refresh", "1"), 1, max_steps);
  }

  void read_output(const Section& section) {
    Output& output = case_.output;
    if (Node* times = section.find("times")) {
      for (const Node* time : items_in(*times, "a list of times, as in [0.1, 0.2]")) {
        output.times.push_back(
            calculator_.above(output.times.empty() ? -HUGE_VAL : output.times.back(), *time));
      }
    }
    if (const Node* interval = section.find("interval")) {
      if (section.find("times") != nullptr)
        throw interval->error("give times or an interval, not both");
      output.interval = calculator_.above(0, *interval);
    }
    output.history = calculator_.whole(section.with_default("history", "1"), 1, max_steps);
    if (Node* picture = section.find("picture")) output.picture = picture_in(*picture);
  }

  Picture picture_in(Node& node) {
    const Names fields(Picture::names.begin(), Picture::names.end());
    if (node.kind == Node::Kind::text) {
      node.add("field", Node::Kind::text, fields[choice_in(node, fields)]);
      node.kind = Node::Kind::map;
    }
    const Section section(node,
                          axes() == 3 ? Names{"field", "range", "slice"} : Names{"field", "range"});
    const Grid& grid = case_.physics.grid;
    Picture picture{.index = grid.cells[2] / 2};
    picture.field =
        static_cast<Picture::Field>(choice_in(section.with_default("field", "density"), fields));
    if (picture.field == Picture::Field::vorticity && axes() == 1)
      throw node.error("a flow along one axis has no vorticity");
    if (Node* range = section.find("range")) {
      const auto ends = items_in(*range, "a pair [low, high]", 2);
      const double low = calculator_.number(*ends[0]);
      picture.range = {low, calculator_.above(low, *ends[1])};
    }
    if (Node* slice = section.find("slice")) {
      const Section plane(*slice, axis_names(grid));
      if (slice->items.size() != 1) throw slice->error("name one plane, as in {z: 0.5}");
      const Node& position = slice->items.front();
      picture.axis = position.key[0] - 'x';
      const auto cells = static_cast<double>(grid.cells[picture.axis]);
      const double index =
          (calculator_.number(position) - grid.lower[picture.axis]) / grid.width[picture.axis];
      if (index < 0 || index > cells * (1 + 1e-12))
        throw position.error("this plane is outside the grid");
      picture.index = static_cast<std::int64_t>(std::min(index, cells - 1));
    }
    return picture;
  }

  Section root_;
  Section gas_;
  Calculator calculator_;
  std::filesystem::path folder_;
  Case case_;
  bool snapshot_overrides_ = false;
};

}  // namespace

std::vector<InputFile> files_of(const Initial& initial) {
  if (initial.snapshot) return {*initial.snapshot};
  std::vector<InputFile> files;
  const auto& [u, v, w] = initial.velocity;
  for (const InitialField* field : {&initial.first, &initial.second, &u, &v, &w}) {
    if (field->file) files.push_back(*field->file);
  }
  return files;
}

Case parse_case(const std::string& text, const std::filesystem::path& path,
                const std::vector<std::string>& overrides) {
  Node root = parse_document(text, path.string());
  if (root.kind == Node::Kind::nothing && overrides.empty()) throw root.error("the case is empty");
  for (const std::string& assignment : overrides) apply_override(root, assignment);
  return CaseReader(root, path.parent_path()).read();
}

Case read_case(const std::filesystem::path& path, const std::vector<std::string>& overrides) {
  return parse_case(read_text(path), path, overrides);
}

}  // namespace spillway::weno
