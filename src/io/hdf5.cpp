#include "io/hdf5.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include "base/text.hpp"
#include "io/conversion.hpp"
#include "io/hdf5_attributes.hpp"
#include "io/hdf5_cells.hpp"
#include "io/hdf5_virtual.hpp"

namespace spillway::detail {
namespace {

using hdf5::Calls;
using hdf5::Id;
using hdf5::native_order;

constexpr H5T_order_t foreign_order = native_order == H5T_ORDER_LE ? H5T_ORDER_BE : H5T_ORDER_LE;
constexpr std::size_t most_listed = 10;
constexpr hssize_t most_attribute_numbers = 1 << 20;

std::vector<std::string> list_datasets(const Calls& calls, const Id& file) {
  std::vector<std::string> names;
  const auto note = [](hid_t, const char* name, const auto* object, void* list) -> herr_t {
    auto& found = *static_cast<std::vector<std::string>*>(list);
    if (object->type == H5O_TYPE_DATASET) found.emplace_back(name);
    return found.size() > most_listed ? 1 : 0;
  };
#if H5_VERSION_GE(1, 12, 0)
  calls.check(H5Ovisit3(file.get(), H5_INDEX_NAME, H5_ITER_INC, note, &names, H5O_INFO_BASIC));
#else
  calls.check(H5Ovisit2(file.get(), H5_INDEX_NAME, H5_ITER_INC, note, &names, H5O_INFO_BASIC));
#endif
  return names;
}

Id open_dataset(const Calls& calls, const Id& file, const std::string& label,
                const std::string& name) {
  if (!name.empty()) {
    Id dataset(H5Dopen2(file.get(), name.c_str(), H5P_DEFAULT));
    if (dataset.get() >= 0) return dataset;
    // If something of that name is there and cannot be opened, HDF5 knows why.
    if (H5Lexists(file.get(), name.c_str(), H5P_DEFAULT) > 0)
      dataset = calls.own(H5Oopen(file.get(), name.c_str(), H5P_DEFAULT));
  }
  const std::vector<std::string> names = list_datasets(calls, file);
  if (names.empty()) throw FileError(label + " has no datasets");
  if (name.empty() && names.size() == 1) {
    return calls.own(H5Dopen2(file.get(), names[0].c_str(), H5P_DEFAULT));
  }
  std::string list;
  for (std::size_t i = 0; i < names.size(); ++i) {
    list += fmt::format("{}{}", i > 0 ? ", " : "", i < most_listed ? names[i] : "...");
  }
  throw FileError(name.empty()
                      ? fmt::format("{} has several datasets. Name one of: {}", label, list)
                      : fmt::format("{} has no dataset \"{}\". It has: {}", label, name, list));
}

Element element_in(const Calls& calls, const Id& type, const std::string& label) {
  using Kind = Element::Kind;
  const H5T_class_t group = H5Tget_class(type.get());
  Element element{Kind::bytes, H5Tget_size(type.get())};
  if (group == H5T_FLOAT) element.kind = Kind::real;
  if (group == H5T_ENUM) element.kind = Kind::boolean;
  if (group == H5T_COMPOUND) element.kind = Kind::complex;
  if (group == H5T_INTEGER) {
    element.kind =
        H5Tget_sign(type.get()) == H5T_SGN_NONE ? Kind::unsigned_integer : Kind::signed_integer;
  }
  if (is_supported(element)) {
    if (group == H5T_FLOAT || group == H5T_INTEGER || group == H5T_OPAQUE) return element;
    for (const H5T_order_t order : {native_order, foreign_order}) {
      if (H5Tequal(type.get(), calls.type_of(element, order).get()) > 0) return element;
    }
  }
  throw FileError(fmt::format(
      "{} holds {}. Only integers, floats up to float64, complex numbers and booleans can be read.",
      label, group == H5T_STRING ? "text" : "cells of another type"));
}

void require_filters(const Calls& calls, const Id& creation, const std::string& label) {
  for (int i = 0; i < calls.check(H5Pget_nfilters(creation.get())); ++i) {
    std::array<char, 64> name{};
    const H5Z_filter_t filter = calls.check(H5Pget_filter2(
        creation.get(), i, nullptr, nullptr, nullptr, name.size() - 1, name.data(), nullptr));
    if (H5Zfilter_avail(filter) <= 0) {
      throw FileError(
          fmt::format("{} needs the HDF5 filter \"{}\" ({}), which is not installed.\nSet "
                      "HDF5_PLUGIN_PATH, or rewrite the file with h5repack.",
                      label, name.data(), filter));
    }
  }
}

/// The byte order of `type`, if its cells can be used as they are stored.
std::optional<H5T_order_t> plain_order(const Calls& calls, const Id& type, const Element& element) {
  for (const H5T_order_t order : {native_order, foreign_order}) {
    if (H5Tequal(type.get(), calls.type_of(element, order).get()) > 0) return order;
  }
  return std::nullopt;
}

}  // namespace

void read_hdf5_header(ArrayFile& array, const std::filesystem::path& path,
                      const std::string& dataset) {
  const std::string& label = array.file.label();
  const Calls calls("cannot read " + label);
  const Id file = calls.own(H5Fopen(path.c_str(), H5F_ACC_RDONLY, calls.file_access().get()));
  Id cells = open_dataset(calls, file, label, dataset);
  Id type = calls.own(H5Dget_type(cells.get()));
  const Element element = array.info.element = element_in(calls, type, label);

  std::array<hsize_t, H5S_MAX_RANK> extents{};
  const Id space = calls.own(H5Dget_space(cells.get()));
  const int axes = calls.check(H5Sget_simple_extent_dims(space.get(), extents.data(), nullptr));
  array.info.shape.assign(extents.begin(), extents.begin() + axes);

  array.packing = hdf5::packing_of(calls, cells, element, label);

  const std::optional<H5T_order_t> order = plain_order(calls, type, element);
  const bool plain = order && hdf5::file_of(cells) == path.string();
  array.swap_bytes = plain && order == foreign_order;
  const haddr_t offset = H5Dget_offset(cells.get());
  if (plain && offset != HADDR_UNDEF && H5Dget_storage_size(cells.get()) > 0) {
    array.offset = offset;
    return;
  }

  const Id creation = calls.own(H5Dget_create_plist(cells.get()));
  require_filters(calls, creation, label);
  array.smallest_chunk = hdf5::require_sources(calls, cells, label);
  if (H5Pget_layout(creation.get()) == H5D_CHUNKED) {
    calls.check(H5Pget_chunk(creation.get(), axes, extents.data()));
    array.chunk.assign(extents.begin(), extents.begin() + axes);
  }
  if (!plain && element.kind != Element::Kind::bytes) type = calls.type_of(element, native_order);
  const auto reader = std::make_shared<hdf5::CellReader>(hdf5::CellReader{
      std::move(cells), std::move(type), element.size, array.info.shape, array.chunk, label});
  array.read_box = std::bind_front(&hdf5::CellReader::read_box, reader);
  if (!plain || array.chunk.empty()) return;
  if (auto filters = hdf5::Filters::of(calls, creation)) {
    reader->filters = std::move(*filters);
    array.read_chunk = std::bind_front(&hdf5::CellReader::read_chunk, reader);
    array.work_bytes = reader->work_bytes();
  }
}

std::optional<std::string> only_dataset_in(const std::filesystem::path& path) {
  const Calls calls("cannot read " + in_quotes(path));
  const Id file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, calls.file_access().get()));
  if (file.get() < 0) return std::nullopt;
  const std::vector<std::string> names = list_datasets(calls, file);
  if (names.size() < 2) return names.empty() ? std::nullopt : std::optional(names[0]);
  throw FileError(in_quotes(path) +
                  " holds several datasets, and replacing it would lose them.\nChoose another "
                  "name, or remove it first.");
}

std::optional<std::vector<double>> read_hdf5_attribute(const std::filesystem::path& path,
                                                       const std::string& object,
                                                       const std::string& name) {
  const Calls calls("cannot read " + File::open_to_read(path).label());
  const Id file = calls.own(H5Fopen(path.c_str(), H5F_ACC_RDONLY, calls.file_access().get()));
  const Id attribute(
      H5Aopen_by_name(file.get(), object.c_str(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
  if (attribute.get() < 0) return std::nullopt;
  auto numbers = hdf5::numbers_in(calls, attribute, most_attribute_numbers);
  if (!numbers) {
    throw FileError(fmt::format("the attribute \"{}\" in {} is not a list of at most {} numbers",
                                name, in_quotes(path), most_attribute_numbers));
  }
  return numbers;
}

}  // namespace spillway::detail
