#include "weno/output/snapshot.hpp"

#include <algorithm>
#include <cmath>

#include "spillway/error.hpp"
#include "spillway/fetch.hpp"
#include "spillway/load.hpp"
#include "weno/case/names.hpp"

namespace spillway::weno {
namespace {

using Reals = std::vector<double>;

double number_in(Runtime& runtime, const std::filesystem::path& path, const char* group,
                 const char* name, int index, double otherwise) {
  const Reals values = load_attribute(runtime, path, group, name).value_or(Reals{});
  return index < std::ssize(values) ? values[index] : otherwise;
}

bool is_rectilinear(Runtime& runtime, const std::filesystem::path& path) {
  return load_attribute(runtime, path, "VTKHDF", "Dimensions").has_value();
}

Reals numbers_in(Runtime& runtime, const std::filesystem::path& path, const std::string& dataset) {
  const auto array = load<double, 1>(runtime, path, {.dataset = dataset});
  return fetch(array, array.domain()).get();
}

}  // namespace

std::shared_ptr<GridFile> new_snapshot(Runtime& runtime, const std::filesystem::path& path,
                                       const Physics& physics, const Moment& moment) {
  const Element real = physics.scheme.single_precision ? element_of<float> : element_of<double>;
  std::vector<GridFile::Field> fields{
      {"density", real}, {"velocity", real, true}, {"pressure", real}};
  std::vector<Hdf5Contents::Attribute> more;
  if (!physics.bodies.empty()) {
    fields.push_back({"body", element_of<std::uint8_t>});
    more.push_back({own_group, "bodies", std::vector<std::int64_t>{std::ssize(physics.bodies)}});
  }
  return std::make_shared<GridFile>(runtime, path, physics.grid, physics.gas, moment, fields, more);
}

bool has_bodies(Runtime& runtime, const std::filesystem::path& path) {
  return number_in(runtime, path, own_group, "bodies", 0, 0) > 0;
}

Moment moment_in(Runtime& runtime, const std::filesystem::path& path) {
  const double step = number_in(runtime, path, own_group, "step", 0, 0);
  const double time = number_in(runtime, path, own_group, "time", 0, 0);
  if (!std::isfinite(step + time) || step < 0 || step > 0x1p53) {
    throw FileError('"' + path.string() + "\" has a step or a time that no run can have");
  }
  return {static_cast<std::int64_t>(step), time};
}

Moment check_snapshot(Runtime& runtime, const std::filesystem::path& path) {
  // Version 2 is for stretched grids, which a reader of version 1 would take for its own.
  const double version = number_in(runtime, path, own_group, "version", 0, 1);
  if (version != 1 && (version != 2 || !is_rectilinear(runtime, path))) {
    throw FileError('"' + path.string() + "\" is a snapshot of version " + text_of(version) +
                    ", which needs a later Spillway");
  }
  return moment_in(runtime, path);
}

std::array<Positions, 3> positions_in(Runtime& runtime, const std::filesystem::path& path,
                                      const Grid& grid) {
  std::vector<std::int64_t> shape = inspect(runtime, path, density_dataset).shape;
  shape.insert(shape.begin(), 3, 1);
  const bool rectilinear = is_rectilinear(runtime, path);
  const bool own = number_in(runtime, path, own_group, "version", 0, 1) == 2;
  std::array<Positions, 3> all;
  for (int axis = 0; axis < grid.axes; ++axis) {
    auto& [faces, centres] = all[axis];
    const std::int64_t cells = shape.rbegin()[axis];
    if (rectilinear) {
      faces = numbers_in(runtime, path, faces_dataset(axis));
    } else {
      const double ratio = static_cast<double>(grid.cells[axis]) / static_cast<double>(cells);
      const double lower = number_in(runtime, path, "VTKHDF", "Origin", axis, grid.lower[axis]);
      const double width =
          number_in(runtime, path, "VTKHDF", "Spacing", axis, grid.width[axis] * ratio);
      for (std::int64_t i = 0; i <= cells; ++i)
        faces.push_back(lower + static_cast<double>(i) * width);
    }
    if (own) centres = numbers_in(runtime, path, centres_dataset(axis));
    for (std::size_t i = 1; !own && i < faces.size(); ++i)
      centres.push_back((faces[i - 1] + faces[i]) / 2);
    const auto out_of_order = [](double a, double b) { return !(a < b) || !std::isfinite(a + b); };
    if (cells == 0 || std::ssize(faces) != cells + 1 || std::ssize(centres) != cells ||
        std::ranges::adjacent_find(faces, out_of_order) != faces.end() ||
        std::ranges::adjacent_find(centres, out_of_order) != centres.end()) {
      throw FileError('"' + path.string() + "\" has coordinates along " + "xyz"[axis] +
                      " that do not rise, or do not suit its cells");
    }
  }
  return all;
}

void check_places(Runtime& runtime, const std::filesystem::path& path, const Grid& grid) {
  const std::string label = '"' + path.string() + '"';
  if (grid.stretched() || is_rectilinear(runtime, path)) {
    const std::array<Positions, 3> all = positions_in(runtime, path, grid);
    for (int axis = 0; axis < grid.axes; ++axis) {
      const double slack = 1e-6 * grid.width[axis] * static_cast<double>(grid.cells[axis]);
      for (std::int64_t i = 0; i <= grid.cells[axis]; ++i) {
        if (std::abs(all[axis].faces[i] - grid.face(axis, i)) <= slack) continue;
        throw FileError(label + " has a face at " + "xyz"[axis] + " = " +
                        text_of(all[axis].faces[i]) + ", but the grid has it at " +
                        text_of(grid.face(axis, i)));
      }
    }
    return;
  }
  for (int axis = 0; axis < grid.axes; ++axis) {
    const double lower = number_in(runtime, path, "VTKHDF", "Origin", axis, grid.lower[axis]);
    const double width = number_in(runtime, path, "VTKHDF", "Spacing", axis, grid.width[axis]);
    const double slack = 1e-6 * grid.width[axis];
    if (std::abs(lower - grid.lower[axis]) <= slack * static_cast<double>(grid.cells[axis]) &&
        std::abs(width - grid.width[axis]) <= slack) {
      continue;
    }
    throw FileError(label + " has cells " + text_of(width) + " wide from " + "xyz"[axis] + " = " +
                    text_of(lower) + ", but the grid has them " + text_of(grid.width[axis]) +
                    " wide from " + text_of(grid.lower[axis]));
  }
}

}  // namespace spillway::weno
