#include "weno/output/snapshot.hpp"

#include <cmath>
#include <map>

#include "spillway/error.hpp"
#include "weno/case/names.hpp"

namespace spillway::weno {
namespace {

using Integers = std::vector<std::int64_t>;
using Reals = std::vector<double>;

constexpr const char* own_group = "spillway";
constexpr std::int64_t format_version = 1;

double number_in(Runtime& runtime, const std::filesystem::path& path, const char* group,
                 const char* name, int index, double otherwise) {
  const Reals values = load_attribute(runtime, path, group, name).value_or(Reals{});
  return index < std::ssize(values) ? values[index] : otherwise;
}

Hdf5Contents contents_of(const Physics& physics, const Moment& moment) {
  const Grid& grid = physics.grid;
  const Element real = physics.scheme.single_precision ? element_of<float> : element_of<double>;
  const auto [nx, ny, nz] = grid.cells;
  // An axis that the flow lacks is one cell thick, and as wide as a cell is along x.
  Reals spacing(3, grid.width[0]);
  std::copy_n(grid.width.begin(), grid.axes, spacing.begin());
  return {.datasets = {{density_dataset, real, {nz, ny, nx}},
                       {velocity_dataset, real, {nz, ny, nx, 3}},
                       {pressure_dataset, real, {nz, ny, nx}}},
          .attributes = {{"VTKHDF", "Version", Integers{1, 0}},
                         {"VTKHDF", "Type", "ImageData"},
                         {"VTKHDF", "WholeExtent", Integers{0, nx, 0, ny, 0, nz}},
                         {"VTKHDF", "Origin", Reals(grid.lower.begin(), grid.lower.end())},
                         {"VTKHDF", "Spacing", spacing},
                         {"VTKHDF", "Direction", Reals{1, 0, 0, 0, 1, 0, 0, 0, 1}},
                         {own_group, "version", Integers{format_version}},
                         {own_group, "step", Integers{moment.step}},
                         {own_group, "time", Reals{moment.time}},
                         {own_group, "gamma", Reals{physics.gas.gamma}},
                         {own_group, "gas_constant", Reals{physics.gas.constant}}}};
}

}  // namespace

std::shared_ptr<Hdf5File> new_snapshot(Runtime& runtime, const std::filesystem::path& path,
                                       const Physics& physics, const Moment& moment) {
  // VTK passes over other groups than its own, so it gets these once more.
  const std::map<std::string, double> fields{
      {"VTKHDF/FieldData/TimeValue", moment.time},
      {"VTKHDF/FieldData/gamma", physics.gas.gamma},
      {"VTKHDF/FieldData/gas_constant", physics.gas.constant}};
  Hdf5Contents contents = contents_of(physics, moment);
  for (const auto& [name, value] : fields)
    contents.datasets.push_back({name, element_of<double>, {1}});
  auto file = std::make_shared<Hdf5File>(runtime, path, contents, SaveOptions{.replace = true});
  for (const auto& [name, value] : fields) file->write(name, Reals{value});
  return file;
}

Moment moment_in(Runtime& runtime, const std::filesystem::path& path) {
  const double step = number_in(runtime, path, own_group, "step", 0, 0);
  const double time = number_in(runtime, path, own_group, "time", 0, 0);
  if (!std::isfinite(step + time) || step < 0 || step > 0x1p53) {
    throw FileError('"' + path.string() + "\" has a step or a time that no run can have");
  }
  return {static_cast<std::int64_t>(step), time};
}

Moment check_snapshot(Runtime& runtime, const std::filesystem::path& path, const Grid& grid) {
  const std::string label = '"' + path.string() + '"';
  const auto number = [&](const char* group, const char* name, int index, double otherwise) {
    return number_in(runtime, path, group, name, index, otherwise);
  };
  if (const double version = number(own_group, "version", 0, 1); version != format_version) {
    throw FileError(label + " is a snapshot of version " + text_of(version) +
                    ", which needs a later Spillway");
  }
  for (int axis = 0; axis < grid.axes; ++axis) {
    const double lower = number("VTKHDF", "Origin", axis, grid.lower[axis]);
    const double width = number("VTKHDF", "Spacing", axis, grid.width[axis]);
    const double slack = 1e-6 * grid.width[axis];
    if (std::abs(lower - grid.lower[axis]) <= slack * static_cast<double>(grid.cells[axis]) &&
        std::abs(width - grid.width[axis]) <= slack) {
      continue;
    }
    throw FileError(label + " has cells " + text_of(width) + " wide from " + "xyz"[axis] + " = " +
                    text_of(lower) + ", but the grid has them " + text_of(grid.width[axis]) +
                    " wide from " + text_of(grid.lower[axis]));
  }
  return moment_in(runtime, path);
}

}  // namespace spillway::weno
