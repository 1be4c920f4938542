#include "weno/case/stretch.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <ranges>
#include <sstream>

#include "weno/case/boundary.hpp"

namespace spillway::weno {
namespace {

/// A position for each index along an axis. Cell `i` lies from `i` to `i + 1`.
using Map = std::function<double(double)>;

/// The centre of a cell and the map's slope there, before the axis is scaled to the box.
struct Middle {
  double centre;
  double slope;
};

/// Of the polynomial through `count` points of `map`, which lie `step` apart from `first`.
Middle middle_of(const Map& map, std::int64_t cell, double first, double step, int count) {
  const double base = map(static_cast<double>(cell));
  const double at = (static_cast<double>(cell) + 0.5 - first) / step;
  Middle middle{0, 0};
  for (int k = 0; k < count; ++k) {
    Middle term{map(first + k * step) - base, 0};
    for (int other = 0; other < count; ++other) {
      if (other == k) continue;
      term = {term.centre * (at - other) / (k - other),
              (term.slope * (at - other) + term.centre) / (k - other)};
    }
    middle = {middle.centre + term.centre, middle.slope + term.slope / step};
  }
  return {base + middle.centre, middle.slope};
}

/// A map that is `known` between its faces is sampled within the cell. For any other, the faces
/// round the cell must do, and fewer of them where they are uneven. Empty unless it rises there.
std::optional<Middle> find_middle(const Map& map, std::int64_t cell, std::int64_t cells,
                                  bool known) {
  const auto index = static_cast<double>(cell);
  const double low = map(index);
  const double width = map(index + 1) - low;
  if (!(width > 0) || !std::isfinite(width)) return std::nullopt;
  for (const int most : {9, 4}) {
    const auto count = static_cast<int>(std::min<std::int64_t>(most / 2 * 2, cells + 1));
    const auto first = std::min(std::max<std::int64_t>(cell + 1 - count / 2, 0), cells + 1 - count);
    const Middle middle = known ? middle_of(map, cell, index, 1.0 / (most - 1), most)
                                : middle_of(map, cell, static_cast<double>(first), 1, count);
    if (std::abs((middle.centre - low) / width - 0.5) < 0.4 &&
        std::abs(middle.slope / width - 1) < 0.3)
      return middle;
  }
  return Middle{low + width / 2, width};
}

/// Returns the first cell in which `map` does not rise, if there is one.
std::optional<std::int64_t> stretch(Physics& physics, int axis, const Map& map, bool known) {
  Grid& grid = physics.grid;
  const std::int64_t n = grid.cells[axis];
  const double length = static_cast<double>(n) * grid.width[axis];
  const double origin = map(0);
  const double scale = length / (map(static_cast<double>(n)) - origin);
  std::vector<Station> added(n + 2 * most_reach + 1);
  const auto station = [&](std::int64_t cell) -> Station& { return added[most_reach + cell]; };
  const auto measure = [&](std::int64_t cell) {
    const std::optional<Middle> middle = find_middle(map, cell, n, known);
    const auto place = [&](double x) { return grid.lower[axis] + (x - origin) * scale; };
    if (middle) {
      station(cell) = {place(map(static_cast<double>(cell))), place(middle->centre),
                       grid.width[axis] / (scale * middle->slope)};
    }
    return middle.has_value();
  };
  for (std::int64_t cell = 0; cell < n; ++cell) {
    if (!measure(cell)) return cell;
  }
  // Past a wall the ghosts are a mirror image. Past an open face the map goes on, if it can.
  const std::array ends = {grid.lower[axis], grid.lower[axis] + length};
  for (int depth = 0; depth < most_reach; ++depth) {
    for (const int side : {0, 1}) {
      const std::int64_t ghost = side == 0 ? -1 - depth : n + depth;
      const bool open = !grid.periodic[axis] && !may_be_wall(physics, axis, side);
      const Station& inner = station(ghost + 1 - 2 * side);
      if (open && known && measure(ghost) &&
          std::abs(std::log(station(ghost).squeeze / inner.squeeze)) < 1)
        continue;
      station(ghost) =
          station(grid.periodic[axis] ? ghost + (1 - 2 * side) * n : 2 * side * n - 1 - ghost);
      station(ghost).centre = 2 * ends[side] - station(ghost).centre;
    }
  }
  station(n).face = ends[1];
  auto all = std::make_shared<std::vector<Station>>(*physics.stations);
  grid.first_station[axis] = static_cast<int>(all->size()) + most_reach;
  all->insert(all->end(), added.begin(), added.end());
  grid.stations = all->data();
  physics.stations = all;
  return std::nullopt;
}

std::vector<double> faces_in(Node& node, CaseFiles& files, std::int64_t cells) {
  const CaseFile file = files.named(Section(node, {"file", "dataset"}));
  const Columns columns = files.read(file);
  std::vector<double> faces;
  for (const std::vector<double>& column : columns.values)
    faces.insert(faces.end(), column.begin(), column.end());
  const std::size_t rows = columns.values[0].size();
  if (std::ssize(faces) != cells + 1 || (rows > 1 && rows < faces.size())) {
    throw node.error('"' + file.path.string() + "\" has " + std::to_string(rows) + " rows of " +
                     std::to_string(columns.values.size()) + ", but " + std::to_string(cells) +
                     " cells need one column of " + std::to_string(cells + 1) + " faces");
  }
  return faces;
}

}  // namespace

void read_stretch(Node& node, Calculator& calculator, CaseFiles& files, Physics& physics) {
  const Names names = axis_names(physics.grid);
  const Section section(node, names);
  for (int axis = 0; axis < physics.grid.axes; ++axis) {
    Node* given = section.find(names[axis]);
    if (given == nullptr) continue;
    const std::int64_t cells = physics.grid.cells[axis];
    if (cells > max_stretched_cells)
      throw given->error("a stretched axis is past the limit of 131,072 cells");
    const bool known = given->kind != Node::Kind::map;
    Map map;
    if (known) {
      map = [&, expression = calculator.expression(*given, Sees::s)](double index) {
        Variables values{};
        values.back() = index / static_cast<double>(cells);
        return evaluate(expression, calculator.code().data(), values);
      };
    } else {
      map = [faces = faces_in(*given, files, cells)](double index) {
        return faces[std::lround(index)];
      };
    }
    if (const auto cell = stretch(physics, axis, map, known)) {
      const auto index = static_cast<double>(*cell);
      throw given->error(
          std::string(known ? "it must rise as s goes from 0 to 1" : "the faces must rise") +
          ", but cell " + std::to_string(*cell) + " would lie from " + text_of(map(index)) +
          " to " + text_of(map(index + 1)));
    }
  }
}

Physics with_cells(const Physics& physics, const Cell& cells) {
  const Grid& old = physics.grid;
  Physics other = physics;
  other.stations = std::make_shared<std::vector<Station>>();
  other.grid.cells = cells;
  for (int axis = 0; axis < old.axes; ++axis) {
    const double ratio = static_cast<double>(old.cells[axis]) / static_cast<double>(cells[axis]);
    other.grid.width[axis] *= ratio;
    if (!old.stretched(axis)) continue;
    const auto map = [&](double index) {
      const auto cell = std::min(static_cast<std::int64_t>(index * ratio), old.cells[axis] - 1);
      return std::lerp(old.face(axis, cell), old.face(axis, cell + 1),
                       index * ratio - static_cast<double>(cell));
    };
    stretch(other, axis, map, false);
  }
  return other;
}

std::string cell_text(const Grid& grid, std::int64_t number) {
  const Cell cell = nth_cell(number, grid.cells);
  std::ostringstream indices;
  std::ostringstream place;
  for (int axis = 0; axis < grid.axes; ++axis) {
    indices << (axis > 0 ? ", " : "") << cell[axis];
    place << (axis > 0 ? ", " : "") << "xyz"[axis] << " = " << grid.centre(cell, 0)[axis];
  }
  return "cell (" + indices.str() + "), at " + place.str();
}

std::int64_t cell_at(const Grid& grid, int axis, double position) {
  const std::int64_t last = grid.cells[axis] - 1;
  if (!grid.stretched(axis)) {
    return static_cast<std::int64_t>(std::clamp((position - grid.lower[axis]) / grid.width[axis],
                                                0.0, static_cast<double>(last)));
  }
  const std::span later(&grid.station(axis, 1), last);
  return std::ranges::upper_bound(later, position, {}, &Station::face) - later.begin();
}

}  // namespace spillway::weno
