#include "weno/case/case.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "weno/case/bodies.hpp"
#include "weno/case/boundary.hpp"
#include "weno/case/names.hpp"
#include "weno/case/stretch.hpp"

namespace spillway::weno {
namespace {

constexpr std::int64_t max_cells_along = std::int64_t{1} << 30;
constexpr double max_cells = 0x1p44;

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
    if (path == "scheme.flux" && node->text == "weno") continue;
    // A file is known by its contents, so that a run can be moved.
    const bool file =
        (node->key == "file" && path != "constants.file") || path == "initial.snapshot";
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
  CaseReader(Node& root, CaseFiles files)
      : root_(root, {"grid", "gas", "scheme", "initial", "boundary", "time", "force", "output",
                     "constants", "sources", "sponges", "bodies"}),
        gas_(root_.section(
            "gas", {"gamma", "viscosity", "prandtl", "constant", "sutherland", "power-law"})),
        files_(std::move(files)),
        calculator_(root_.find("constants"), gas_.with_default("gamma", "1.4"), files_) {}

  Case read() && {
    const Section grid(root_.required("grid"), {"cells", "lower", "upper", "stretch"});
    read_grid(grid);
    read_gas();
    read_scheme(root_.section(
        "scheme", {"order", "weights", "cfl", "precision", "positivity", "flux", "sensor"}));
    read_initial({root_.required("initial"),
                  {"density", "velocity", "pressure", "temperature", "snapshot", "interpolate"}});
    read_boundary(root_.required("boundary"), calculator_, case_.physics);
    case_.boundary_origin = root_.required("boundary").origin();
    if (Node* stretch = grid.find("stretch"))
      read_stretch(*stretch, calculator_, files_, case_.physics);
    read_time({root_.required("time"), {"end", "dt", "steps", "start", "refresh"}});
    if (Node* force = root_.find("force")) case_.physics.force = calculator_.vector(*force, axes());
    if (Node* sources = root_.find("sources"))
      read_sources({*sources, {"mass", "momentum", "heat", "mass-flow"}});
    if (Node* sponges = root_.find("sponges")) read_sponges(*sponges);
    if (Node* bodies = root_.find("bodies"))
      read_bodies(*bodies, calculator_, files_, case_.physics);
    case_.output = read_output(root_, calculator_, case_.physics);
    case_.physics.code = calculator_.code();
    case_.resolved = to_yaml(root_.node());
    case_.identity = identity_of(root_.node());
    if (!files_.contents().empty())
      case_.identity += "digest of the profiles and faces: " + digest_of(files_.contents()) + '\n';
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
    for (const bool power : {false, true}) {
      Node* node = gas_.find(power ? "power-law" : "sutherland");
      if (node == nullptr) continue;
      if (gas.reference_temperature != 0) throw node->error("give this or sutherland, not both");
      const Section law(*node, {"reference", power ? "exponent" : "constant"});
      gas.reference_temperature = calculator_.above(0, law.required("reference"));
      if (power) gas.exponent = calculator_.above(0, law.required("exponent"));
      if (!power) gas.sutherland_temperature = calculator_.at_least(0, law.required("constant"));
      if (gas.viscosity == 0)
        throw node->error("give gas.viscosity too: its value at the reference temperature");
    }
  }

  void read_order(const Section& section) {
    Scheme& scheme = case_.physics.scheme;
    const Node& order = section.with_default("order", scheme.flux == Flux::weno ? "5" : "6");
    const double given = calculator_.number(order);
    const bool odd = given == 3 || given == 5 || given == 7 || given == 9;
    const bool even = given == 4 || given == 6 || given == 8;
    if ((!odd || scheme.flux == Flux::central) && (!even || scheme.flux == Flux::weno)) {
      constexpr std::array allowed{"3, 5, 7 or 9", "4, 6 or 8 for the central flux", "from 3 to 9"};
      throw order.error(std::string("it must be ") + allowed.at(static_cast<int>(scheme.flux)) +
                        ", but is " + text_of(given));
    }
    scheme.order = static_cast<int>(given);
  }

  void read_scheme(const Section& section) {
    Scheme& scheme = case_.physics.scheme;
    scheme.flux = static_cast<Flux>(
        choice_in(section.with_default("flux", "weno"), {"weno", "central", "hybrid"}));
    read_order(section);
    if (scheme.flux == Flux::hybrid || section.find("sensor") != nullptr) {
      const Section sensor = section.section("sensor", {"ducros", "compression", "jump"});
      for (const auto& [key, value] : {std::pair{"ducros", &scheme.sensor.ducros},
                                       {"compression", &scheme.sensor.compression},
                                       {"jump", &scheme.sensor.jump}}) {
        *value = calculator_.at_least(0, sensor.with_default(key, text_of(*value)));
      }
    }
    scheme.weights =
        static_cast<Weights>(choice_in(section.with_default("weights", "z"), {"z", "js"}));
    scheme.cfl = calculator_.above(0, section.with_default("cfl", "0.5"));
    scheme.single_precision =
        choice_in(section.with_default("precision", "float64"), {"float64", "float32"}) == 1;
    scheme.positivity = switch_in(section.with_default("positivity", "true"));
  }

  InitialField field_in(Node& node, bool positive) {
    if (node.kind == Node::Kind::map && node.find("column") == nullptr &&
        node.find("at") == nullptr)
      return {{}, files_.named(Section(node, {"file", "dataset", "column", "at"}))};
    if (node.text.ends_with(".npy"))
      throw node.error("write a file as {file: " + in_quotes(node.text) + '}');
    return {positive ? calculator_.positive(node) : calculator_.expression(node)};
  }

  void read_initial(const Section& section) {
    Initial& initial = case_.initial;
    initial.origin = section.node().origin();
    if (Node* snapshot = section.find("snapshot")) {
      // On the command line it replaces the file's own start, which is how a run is continued.
      snapshot_overrides_ = snapshot->is_override();
      section.node().items.remove_if(
          [&](const Node& other) { return snapshot_overrides_ && !other.is_override(); });
      const Node* interpolate = section.find("interpolate");
      initial.interpolates = interpolate != nullptr && switch_in(*interpolate);
      if (section.node().items.size() > (interpolate != nullptr ? 2 : 1))
        throw snapshot->error("a snapshot is the whole start; give nothing beside it");
      initial.snapshot = files_.named(*snapshot);
      return;
    }
    if (const Node* interpolate = section.find("interpolate"))
      throw interpolate->error("only a snapshot can be interpolated");
    const GivenPair given = pair_in(section);
    initial.pair = given.pair;
    initial.first = field_in(*given.first, true);
    initial.second = field_in(*given.second, true);
    Node& vectors = section.with_zeros("velocity", axes());
    if (vectors.kind == Node::Kind::map) {
      initial.vectors = files_.named(Section(vectors, {"file", "dataset"}));
      return;
    }
    const auto velocity = by_axis(vectors);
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

  void read_sources(const Section& section) {
    Sources& sources = case_.physics.sources;
    if (Node* node = section.find("mass"))
      sources.mass = calculator_.expression(*node, Sees::state);
    if (Node* node = section.find("heat"))
      sources.heat = calculator_.expression(*node, Sees::state);
    if (Node* node = section.find("momentum"))
      sources.momentum = calculator_.vector(*node, axes(), Sees::state);
    if (Node* node = section.find("mass-flow")) {
      const Section along(*node, axis_names(case_.physics.grid));
      if (node->items.size() != 1) throw node->error("name one axis, as in {x: 1}");
      const Node& mean = node->items.front();
      const int axis = mean.key[0] - 'x';
      if (!case_.physics.grid.periodic[axis])
        throw mean.error("a mass flow is held only along a periodic axis. Use an inlet otherwise.");
      case_.physics.mass_flow = {axis, calculator_.number(mean)};
    }
  }

  void read_sponges(Node& list) {
    Sources& sources = case_.physics.sources;
    for (Node* node : items_in(list, "a list of sponges, as in [{rate: ..., density: ...}]")) {
      if (sources.sponge_count == Sources::most_sponges)
        throw node->error("the sponges are past the limit of 6");
      const Section section(*node, {"rate", "density", "velocity", "pressure", "temperature"});
      Node& rate = section.required("rate");
      Sponge& sponge = sources.sponges.at(sources.sponge_count++);
      sponge = {calculator_.expression(rate), state_in(section, calculator_, axes())};
      if (sponge.rate.count == 0) std::ignore = calculator_.at_least(0, rate);
    }
  }

  Section root_;
  Section gas_;
  CaseFiles files_;
  Calculator calculator_;
  Case case_;
  bool snapshot_overrides_ = false;
};

}  // namespace

std::vector<CaseFile> files_of(const Initial& initial) {
  if (initial.snapshot) return {*initial.snapshot};
  std::vector<CaseFile> files;
  const auto& [u, v, w] = initial.velocity;
  for (const InitialField* field : {&initial.first, &initial.second, &u, &v, &w}) {
    if (field->file) files.push_back(*field->file);
  }
  if (initial.vectors) files.push_back(*initial.vectors);
  return files;
}

std::vector<CaseFile> files_of(const std::vector<Body>& bodies) {
  std::vector<CaseFile> files;
  for (const Body& body : bodies) {
    if (body.field) files.push_back(*body.field);
  }
  return files;
}

Case parse_case(const std::string& text, const std::filesystem::path& path,
                const std::vector<std::string>& overrides, Runtime* runtime) {
  Node root = parse_document(text, path.string());
  if (root.kind == Node::Kind::nothing && overrides.empty()) throw root.error("the case is empty");
  for (const std::string& assignment : overrides) apply_override(root, assignment);
  return CaseReader(root, {path.parent_path(), runtime}).read();
}

Case read_case(const std::filesystem::path& path, const std::vector<std::string>& overrides,
               Runtime* runtime) {
  std::string text;
  const auto work = [&] { text = read_text(path); };
  runtime != nullptr ? runtime->agree(work) : work();
  return parse_case(text, path, overrides, runtime);
}

}  // namespace spillway::weno
