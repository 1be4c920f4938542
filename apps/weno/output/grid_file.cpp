#include "weno/output/grid_file.hpp"

#include <map>
#include <sstream>

#include "weno/case/names.hpp"

namespace spillway::weno {
namespace {

using Integers = std::vector<std::int64_t>;
using Reals = std::vector<double>;

/// An axis that the flow lacks is one cell thick, and as wide as a cell is along x.
Grid with_three_axes(Grid grid) {
  for (int axis = grid.axes; axis < 3; ++axis) grid.width[axis] = grid.width[0];
  return grid;
}

std::map<std::string, Reals> small_datasets(const Grid& grid, const Gas& gas,
                                            const Moment& moment) {
  // VTK passes over other groups than its own, so it gets these once more.
  std::map<std::string, Reals> all{{"VTKHDF/FieldData/TimeValue", {moment.time}},
                                   {"VTKHDF/FieldData/gamma", {gas.gamma}},
                                   {"VTKHDF/FieldData/gas_constant", {gas.constant}}};
  for (int axis = 0; axis < 3 && grid.stretched(); ++axis) {
    Reals& faces = all[faces_dataset(axis)] = {grid.face(axis, 0)};
    Reals& centres = all[centres_dataset(axis)];
    Reals& widths = all[std::string(own_group) + "/widths_" + "xyz"[axis]];
    for (std::int64_t i = 0; i < grid.cells[axis]; ++i) {
      faces.push_back(grid.face(axis, i + 1));
      centres.push_back(grid.centre(axis, i));
      widths.push_back(grid.width[axis] / grid.squeeze(axis, i));
    }
  }
  return all;
}

Integers shape_of(const Grid& grid, const GridFile::Field& field) {
  Integers shape(grid.cells.rbegin(), grid.cells.rend());
  if (field.vector) shape.push_back(3);
  return shape;
}

Hdf5Contents contents_of(const Grid& grid, const Gas& gas, const Moment& moment,
                         const std::vector<GridFile::Field>& fields,
                         const std::vector<Hdf5Contents::Attribute>& more) {
  const auto [nx, ny, nz] = grid.cells;
  Hdf5Contents contents;
  for (const GridFile::Field& field : fields)
    contents.datasets.push_back({cell_group + field.name, field.element, shape_of(grid, field)});
  for (const auto& [name, values] : small_datasets(grid, gas, moment))
    contents.datasets.push_back({name, element_of<double>, {std::ssize(values)}});
  auto& attributes = contents.attributes;
  if (grid.stretched()) {
    attributes = {{"VTKHDF", "Version", Integers{2, 8}},
                  {"VTKHDF", "Type", "RectilinearGrid"},
                  {"VTKHDF", "Dimensions", Integers{nx + 1, ny + 1, nz + 1}}};
  } else {
    attributes = {{"VTKHDF", "Version", Integers{1, 0}},
                  {"VTKHDF", "Type", "ImageData"},
                  {"VTKHDF", "WholeExtent", Integers{0, nx, 0, ny, 0, nz}},
                  {"VTKHDF", "Origin", Reals(grid.lower.begin(), grid.lower.end())},
                  {"VTKHDF", "Spacing", Reals(grid.width.begin(), grid.width.end())},
                  {"VTKHDF", "Direction", Reals{1, 0, 0, 0, 1, 0, 0, 0, 1}}};
  }
  attributes.insert(attributes.end(), {{own_group, "version", Integers{grid.stretched() ? 2 : 1}},
                                       {own_group, "step", Integers{moment.step}},
                                       {own_group, "time", Reals{moment.time}},
                                       {own_group, "gamma", Reals{gas.gamma}},
                                       {own_group, "gas_constant", Reals{gas.constant}}});
  attributes.insert(attributes.end(), more.begin(), more.end());
  return contents;
}

/// `file` needs no escapes in XML.
std::string xdmf_of(const std::string& file, const Grid& grid, double time,
                    const std::vector<GridFile::Field>& fields) {
  const auto [nx, ny, nz] = grid.cells;
  std::ostringstream text;
  const auto item = [&](const std::string& dataset, const Integers& shape, std::size_t bytes) {
    text << R"(  <DataItem Format="HDF" NumberType=")" << (bytes == 1 ? "UChar" : "Float")
         << R"(" Precision=")" << bytes << R"(" Dimensions=")";
    for (const std::int64_t& extent : shape) text << (&extent == shape.data() ? "" : " ") << extent;
    text << "\">" << file << ":/" << dataset << "</DataItem>\n";
  };
  text << R"(<?xml version="1.0"?>)" << '\n'
       << R"(<Xdmf Version="2.0"><Domain><Grid Name="flow" GridType="Uniform">)" << '\n'
       << R"(<Time Value=")" << text_of(time) << "\"/>\n"
       << R"(<Topology TopologyType="3DRectMesh" Dimensions=")" << nz + 1 << ' ' << ny + 1 << ' '
       << nx + 1 << "\"/>\n"
       << R"(<Geometry GeometryType="VXVYVZ">)" << '\n';
  for (int axis = 0; axis < 3; ++axis)
    item(faces_dataset(axis), {grid.cells[axis] + 1}, sizeof(double));
  text << "</Geometry>\n";
  for (const GridFile::Field& field : fields) {
    text << R"(<Attribute Center="Cell" Name=")" << field.name << R"(" AttributeType=")"
         << (field.vector ? "Vector" : "Scalar") << "\">\n";
    item(cell_group + field.name, shape_of(grid, field), field.element.size);
    text << "</Attribute>\n";
  }
  return text.str() + "</Grid></Domain></Xdmf>\n";
}

}  // namespace

std::string faces_dataset(int axis) { return std::string("VTKHDF/") + "XYZ"[axis] + "Coordinates"; }

std::string centres_dataset(int axis) { return std::string(own_group) + "/centres_" + "xyz"[axis]; }

Grid part_of(const Grid& grid, const Extent& cells, const std::array<bool, 3>& joined) {
  Grid part = grid;
  for (int axis = 0; axis < grid.axes; ++axis) {
    part.lower[axis] = grid.face(axis, cells.first[axis]);
    part.cells[axis] = joined[axis] ? 1 : cells.size[axis];
    if (grid.stretched(axis)) part.first_station[axis] += static_cast<int>(cells.first[axis]);
    if (!joined[axis]) continue;
    part.width[axis] = grid.face(axis, cells.first[axis] + cells.size[axis]) - part.lower[axis];
    part.first_station[axis] = 0;
  }
  return part;
}

GridFile::GridFile(Runtime& runtime, const std::filesystem::path& path, const Grid& grid,
                   const Gas& gas, const Moment& moment, const std::vector<Field>& fields,
                   const std::vector<Hdf5Contents::Attribute>& more)
    : runtime_(&runtime),
      path_(path),
      file_(runtime, path, contents_of(with_three_axes(grid), gas, moment, fields, more),
            {.replace = true}),
      xdmf_(grid.stretched() ? xdmf_of(path.filename(), grid, moment.time, fields) : "") {
  for (const auto& [name, values] : small_datasets(with_three_axes(grid), gas, moment))
    file_.write(name, values);
}

void GridFile::commit() {
  file_.commit();
  if (!xdmf_.empty())
    write_file(*runtime_, path_.replace_extension(".xdmf"), std::as_bytes(std::span(xdmf_)));
}

void write_file(Runtime& runtime, const std::filesystem::path& path,
                std::span<const std::byte> bytes) {
  OutputFile file(runtime, path, bytes.size(), {.replace = true});
  file.write(0, bytes);
  file.commit();
}

}  // namespace spillway::weno
