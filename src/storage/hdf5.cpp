#include "storage/hdf5.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <memory>

#include "base/text.hpp"
#include "storage/conversion.hpp"
#include "storage/hdf5_handle.hpp"

namespace spillway::detail {
namespace {

using hdf5::Calls;
using hdf5::Id;

constexpr H5T_order_t native_order =
    std::endian::native == std::endian::little ? H5T_ORDER_LE : H5T_ORDER_BE;
constexpr H5T_order_t foreign_order = native_order == H5T_ORDER_LE ? H5T_ORDER_BE : H5T_ORDER_LE;
constexpr std::size_t most_listed = 10;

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
  }
  const std::vector<std::string> names = list_datasets(calls, file);
  if (names.empty()) throw FileError(label + " has no datasets");
  if (name.empty() && names.size() == 1) {
    return calls.own(H5Dopen2(file.get(), names[0].c_str(), H5P_DEFAULT));
  }
  std::string list;
  for (std::size_t i = 0; i < names.size(); ++i) {
    list += concat(i > 0 ? ", " : "", i < most_listed ? names[i] : "...");
  }
  throw FileError(name.empty() ? concat(label, " has several datasets. Name one of: ", list)
                               : concat(label, " has no dataset \"", name, "\". It has: ", list));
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
  throw FileError(
      concat(label, " holds ", group == H5T_STRING ? "text" : "cells of another type",
             ". Only integers, floats up to float64, complex numbers and booleans can be read."));
}

void require_filters(const Calls& calls, const Id& creation, const std::string& label) {
  for (int i = 0; i < calls.check(H5Pget_nfilters(creation.get())); ++i) {
    std::array<char, 64> name{};
    const H5Z_filter_t filter = calls.check(H5Pget_filter2(
        creation.get(), i, nullptr, nullptr, nullptr, name.size() - 1, name.data(), nullptr));
    if (H5Zfilter_avail(filter) <= 0) {
      throw FileError(concat(label, " needs the HDF5 filter \"", name.data(), "\" (", filter,
                             "), which is not installed.\nSet HDF5_PLUGIN_PATH, or rewrite the "
                             "file with h5repack."));
    }
  }
}

/// A link may lead to a dataset in another file.
bool is_in_file(const Id& dataset, const std::filesystem::path& path) {
  std::string name(std::max<ssize_t>(H5Fget_name(dataset.get(), nullptr, 0), 0), '\0');
  H5Fget_name(dataset.get(), name.data(), name.size() + 1);
  return name == path.string();
}

struct BoxReader {
  Id dataset;
  Id memory_type;
  int axes;
  std::string failure;

  void read(const Box3& box, std::byte* to) const {
    const Calls calls(failure);
    std::array<hsize_t, 3> start{};
    std::array<hsize_t, 3> count{};
    for (int axis = 0; axis < 3; ++axis) {
      start[axis] = box.lo[axis];
      count[axis] = box.extent(axis);
    }
    const Id in_file = calls.own(H5Dget_space(dataset.get()));
    const Id in_memory = calls.own(H5Screate_simple(axes, count.data(), nullptr));
    calls.check(H5Sselect_hyperslab(in_file.get(), H5S_SELECT_SET, start.data(), nullptr,
                                    count.data(), nullptr));
    calls.check(
        H5Dread(dataset.get(), memory_type.get(), in_memory.get(), in_file.get(), H5P_DEFAULT, to));
  }
};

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

  const haddr_t offset = H5Dget_offset(cells.get());
  if (offset != HADDR_UNDEF && H5Dget_storage_size(cells.get()) > 0 && is_in_file(cells, path)) {
    for (const H5T_order_t order : {native_order, foreign_order}) {
      if (H5Tequal(type.get(), calls.type_of(element, order).get()) <= 0) continue;
      array.offset = offset;
      array.swap_bytes = order == foreign_order;
      return;
    }
  }

  const Id creation = calls.own(H5Dget_create_plist(cells.get()));
  require_filters(calls, creation, label);
  if (H5Pget_layout(creation.get()) == H5D_CHUNKED) {
    calls.check(H5Pget_chunk(creation.get(), axes, extents.data()));
    for (int axis = 0; axis < std::min(axes, 3); ++axis) {
      array.chunk[axis] = static_cast<std::int64_t>(extents[axis]);
    }
  }
  if (element.kind != Element::Kind::bytes) type = calls.type_of(element, native_order);
  const auto reader = std::make_shared<BoxReader>(
      BoxReader{std::move(cells), std::move(type), axes, "cannot read " + label});
  array.read_box = [reader](const Box3& box, std::byte* to) { reader->read(box, to); };
}

void require_one_dataset_at_most(const std::filesystem::path& path) {
  const Calls calls("cannot read " + in_quotes(path));
  const Id file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, calls.file_access().get()));
  if (file.get() < 0 || list_datasets(calls, file).size() < 2) return;
  throw FileError(in_quotes(path) +
                  " holds several datasets, and replacing it would lose them.\nChoose another "
                  "name, or remove it first.");
}

std::uint64_t lay_out_hdf5(const std::filesystem::path& path, const std::string& label,
                           const std::string& dataset, const FileInfo& info) {
  const Calls calls("cannot write " + label);
  const Id access = calls.file_access();
  calls.check(H5Pset_alignment(access.get(), 1U << 20U, 4096));
  const Id file_creation = calls.own(H5Pcreate(H5P_FILE_CREATE));
  calls.check(H5Pset_obj_track_times(file_creation.get(), false));
  Id file = calls.own(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, file_creation.get(), access.get()));

  const Id links = calls.own(H5Pcreate(H5P_LINK_CREATE));
  calls.check(H5Pset_create_intermediate_group(links.get(), 1));
  calls.check(H5Pset_char_encoding(links.get(), H5T_CSET_UTF8));
  const Id creation = calls.own(H5Pcreate(H5P_DATASET_CREATE));
  calls.check(H5Pset_alloc_time(creation.get(), H5D_ALLOC_TIME_EARLY));
  calls.check(H5Pset_fill_time(creation.get(), H5D_FILL_TIME_NEVER));
  calls.check(H5Pset_obj_track_times(creation.get(), false));
  const std::vector<hsize_t> extents(info.shape.begin(), info.shape.end());
  const Id space =
      calls.own(H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr));
  Id cells = calls.own(H5Dcreate2(file.get(), dataset.c_str(),
                                  calls.type_of(info.element, native_order).get(), space.get(),
                                  links.get(), creation.get(), H5P_DEFAULT));
  const haddr_t offset = H5Dget_offset(cells.get());
  calls.check(H5Dclose(cells.release()));
  calls.check(H5Fclose(file.release()));
  return offset == HADDR_UNDEF ? 0 : offset;  // An empty dataset has no place.
}

}  // namespace spillway::detail
