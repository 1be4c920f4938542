#include "weno/case/output.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <limits>

#include "weno/case/boundary.hpp"
#include "weno/case/stretch.hpp"

namespace spillway::weno {
namespace {

constexpr std::size_t max_named = 256;

/// Each rank holds all of such a measurement on the host.
constexpr std::int64_t max_measured_cells = std::int64_t{1} << 24U;
constexpr std::int64_t max_averaged_lines = 3'000'000;

constexpr double always = std::numeric_limits<double>::lowest();

Names with_schedule(Names keys) {
  keys.insert(keys.end(), {"every", "interval", "start"});
  return keys;
}

/// The entries of a map whose keys become parts of files' names.
std::vector<Node*> named_in(Node* node) {
  if (node == nullptr || node->kind == Node::Kind::nothing) return {};
  if (node->kind != Node::Kind::map || node->items.size() > max_named)
    throw node->error("expected a map of up to 256 names, as in {wake: ...}");
  std::vector<Node*> entries;
  for (Node& entry : node->items) {
    std::ignore = checked_name(entry, entry.key);
    entries.push_back(&entry);
  }
  return entries;
}

class OutputReader {
 public:
  OutputReader(Calculator& calculator, const Physics& physics)
      : calculator_(&calculator), physics_(&physics), grid_(&physics.grid) {}

  Output read(const Section& section) && {
    read_snapshots(section);
    if (Node* picture = section.find("picture"))
      output_.pictures.push_back(picture_in(*picture, ""));
    for (Node* each : named_in(section.find("pictures")))
      output_.pictures.push_back(picture_in(*each, each->key));
    if (Node* probes = section.find("probes")) read_probes({*probes, with_schedule({"points"})});
    for (Node* each : named_in(section.find("lines"))) output_.lines.push_back(cut_in(*each, 1));
    for (Node* each : named_in(section.find("slices"))) output_.slices.push_back(cut_in(*each, 2));
    if (Node* walls = section.find("walls")) read_walls(*walls);
    if (Node* statistics = section.find("statistics"))
      read_statistics({*statistics, {"start", "every", "over"}});
    for (Node* each : named_in(section.find("spectra"))) read_spectrum(*each);
    return std::move(output_);
  }

 private:
  void read_snapshots(const Section& section) {
    if (Node* times = section.find("times")) {
      for (const Node* time : items_in(*times, "a list of times, as in [0.1, 0.2]")) {
        output_.times.push_back(
            calculator_->above(output_.times.empty() ? -HUGE_VAL : output_.times.back(), *time));
      }
    }
    if (const Node* interval = section.find("interval")) {
      if (section.find("times") != nullptr)
        throw interval->error("give times or an interval, not both");
      output_.interval = calculator_->above(0, *interval);
    }
    output_.history = steps_in(section.with_default("history", "1"));
  }

  std::int64_t steps_in(const Node& node) { return calculator_->whole(node, 1, max_steps); }

  std::optional<double> start_in(const Section& section) {
    const Node* start = section.find("start");
    return start != nullptr ? std::optional(calculator_->number(*start)) : std::nullopt;
  }

  Schedule schedule_in(const Section& section) {
    Schedule when{.start = start_in(section)};
    if (const Node* every = section.find("every")) when.every = steps_in(*every);
    if (const Node* interval = section.find("interval")) {
      if (when.every) throw interval->error("give every or an interval, not both");
      when.interval = calculator_->above(0, *interval);
    }
    return when;
  }

  std::int64_t cell_in(const Node& node, int axis, const std::string& what) {
    const double position = calculator_->number(node);
    const auto cells = static_cast<double>(grid_->cells[axis]);
    const double index = (position - grid_->lower[axis]) / grid_->width[axis];
    if (index < 0 || index > cells * (1 + 1e-12))
      throw node.error("this " + what + " is outside the grid");
    return cell_at(*grid_, axis, position);
  }

  /// The cells at the coordinates under `at`, and along all other axes.
  Extent extent_in(const Section& section, std::size_t fewest, std::size_t most) {
    const Section at = section.section("at", axis_names(*grid_));
    const std::size_t given = at.node().items.size();
    if (given < fewest || given > most) {
      throw at.node().error(
          "give " + std::to_string(fewest) + (most > fewest ? " or " + std::to_string(most) : "") +
          " of the coordinates here, as in {x: 0.5}, and not " + std::to_string(given));
    }
    Extent extent{.size = grid_->cells};
    for (const Node& position : at.node().items) {
      const int axis = position.key[0] - 'x';
      extent.first[axis] = cell_in(position, axis, "place");
      extent.size[axis] = 1;
    }
    if (extent.cells() > max_measured_cells)
      throw section.node().error("it is past the limit of 2^24 cells");
    return extent;
  }

  Cut cut_in(Node& node, int free_axes) {
    if (free_axes > grid_->axes) throw node.error("a flow along one axis has lines, but no slices");
    const Section section(node, with_schedule({"at"}));
    const std::size_t fixed = grid_->axes - free_axes;
    return {node.key, extent_in(section, fixed, fixed), schedule_in(section)};
  }

  void read_probes(const Section& section) {
    if (section.find("interval") == nullptr) std::ignore = section.with_default("every", "1");
    for (Node* point : named_in(&section.required("points"))) {
      Cut& probe = output_.probes.emplace_back(Cut{point->key, {}, schedule_in(section)});
      const auto coordinates =
          items_in(*point, "a point, with a number for each axis", grid_->axes);
      for (int axis = 0; axis < grid_->axes; ++axis)
        probe.cells.first[axis] = cell_in(*coordinates[axis], axis, "point");
    }
  }

  void read_walls(Node& node) {
    if (node.kind == Node::Kind::text && !switch_in(node)) return;
    output_.walls =
        node.kind == Node::Kind::text ? Schedule{} : schedule_in({node, with_schedule({})});
    if (walls_of(*physics_).empty()) throw node.error("none of the faces is a wall");
    check_walls(node, {});
  }

  void check_walls(const Node& node, const std::array<bool, 3>& averaged) const {
    for (const auto [axis, side] : walls_of(*physics_)) {
      const std::int64_t most = output_.statistics ? max_averaged_lines : max_measured_cells / 2;
      if (averaged == std::array<bool, 3>{} && grid_->size() / grid_->cells[axis] > most)
        throw node.error("a wall is past the limit of " + std::to_string(most) + " cells");
    }
  }

  void read_statistics(const Section& section) {
    Averaging& averaging = output_.statistics.emplace(Averaging{
        start_in(section).value_or(always), steps_in(section.with_default("every", "10"))});
    if (Node* over = section.find("over")) {
      const auto axes = over->kind == Node::Kind::text
                            ? std::vector{over}
                            : items_in(*over, "a list of axes, as in [x, z]");
      for (const Node* axis : axes) averaging.over[choice_in(*axis, axis_names(*grid_))] = true;
    }
    const auto count = std::ranges::count(averaging.over, true);
    if (count > 0 && grid_->axes > 1)
      averaging.line_axis =
          static_cast<int>(std::ranges::find(averaging.over, true) - averaging.over.begin());
    const std::int64_t lines =
        grid_->size() / (averaging.line_axis < 0 ? 1 : grid_->cells[averaging.line_axis]);
    if (grid_->axes - count <= 1 && lines > max_averaged_lines)
      throw section.node().error("the sums are past the limit of 3 million lines of cells");
    check_walls(section.node(), averaging.over);
  }

  void read_spectrum(Node& node) {
    const Section section(node, {"along", "at", "start", "every"});
    const Node& along = section.required("along");
    const int axis = choice_in(along, axis_names(*grid_));
    if (!grid_->periodic[axis] || grid_->stretched(axis))
      throw along.error("a spectrum needs an axis that is periodic, and not stretched");
    const Extent cells = extent_in(section, grid_->axes == 3 ? 1 : 0, grid_->axes - 1);
    if (cells.size[axis] != grid_->cells[axis])
      throw along.error("the spectrum is along this axis, so leave it out of at");
    const double start = output_.statistics ? output_.statistics->start : always;
    output_.spectra.push_back({node.key, cells, axis, start_in(section).value_or(start),
                               steps_in(section.with_default("every", "100"))});
  }

  Picture picture_in(Node& node, const std::string& name) {
    const Names fields(Picture::names.begin(), Picture::names.end() - (3 - grid_->axes));
    if (node.kind == Node::Kind::text) {
      node.add("field", Node::Kind::text, fields[choice_in(node, fields)]);
      node.kind = Node::Kind::map;
    }
    Names keys{"field", "range", "frame"};
    if (grid_->axes == 3) keys.emplace_back("slice");
    const Section section(node, name.empty() ? keys : with_schedule(keys));
    const Node* frame = section.find("frame");
    Picture picture{.index = grid_->cells[2] / 2,
                    .framed = frame != nullptr ? switch_in(*frame) : !name.empty(),
                    .name = name,
                    .when = schedule_in(section)};
    const bool named_for_it = std::ranges::count(fields, name) > 0;
    picture.field = static_cast<Picture::Field>(
        choice_in(section.with_default("field", named_for_it ? name : "density"), fields));
    if (picture.field == Picture::Field::vorticity && grid_->axes == 1)
      throw node.error("a flow along one axis has no vorticity");
    if (Node* range = section.find("range")) {
      const auto ends = items_in(*range, "a pair [low, high]", 2);
      const double low = calculator_->number(*ends[0]);
      picture.range = {low, calculator_->above(low, *ends[1])};
    }
    if (Node* slice = section.find("slice")) {
      const Section plane(*slice, axis_names(*grid_));
      if (slice->items.size() != 1) throw slice->error("name one plane, as in {z: 0.5}");
      picture.axis = slice->items.front().key[0] - 'x';
      picture.index = cell_in(slice->items.front(), picture.axis, "plane");
    }
    return picture;
  }

  Calculator* calculator_;
  const Physics* physics_;
  const Grid* grid_;
  Output output_;
};

}  // namespace

Output read_output(const Section& root, Calculator& calculator, const Physics& physics) {
  return OutputReader(calculator, physics)
      .read(root.section("output", {"times", "interval", "picture", "history", "pictures", "probes",
                                    "lines", "slices", "walls", "statistics", "spectra"}));
}

}  // namespace spillway::weno
