#include "io/hdf5_attributes.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "spillway/error.hpp"

namespace spillway::detail::hdf5 {
namespace {

/// What NetCDF leaves in cells that were never written, if a variable names no `_FillValue`. Bytes
/// have too few values to spare one.
std::optional<double> default_fill(const Id& dataset, const Element& element) {
  const auto has = [&](const char* name) { return H5Aexists(dataset.get(), name) > 0; };
  if (has("_FillValue") || element.size == 1) return std::nullopt;
  if (element.kind == Element::Kind::real) return 0x1.ep122;
  if (!has("DIMENSION_LIST") && !has("_Netcdf4Dimid")) return std::nullopt;  // It is plain HDF5.
  const double span = std::ldexp(1.0, 8 * static_cast<int>(element.size));
  return element.kind == Element::Kind::signed_integer ? 1 - span / 2 : span - 1;
}

/// An attribute's cells in their own type. HDF5 allocates those of variable length.
class Cells {
 public:
  Cells(const Calls& calls, const Id& attribute)
      : type(calls.own(H5Tcopy(calls.own(H5Aget_type(attribute.get())).get()))),
        space(calls.own(H5Aget_space(attribute.get()))),
        bytes(calls.check(H5Sget_simple_extent_npoints(space.get())) * H5Tget_size(type.get())) {
    if (!bytes.empty()) calls.check(H5Aread(attribute.get(), type.get(), bytes.data()));
  }
  Cells(const Cells&) = delete;
  Cells& operator=(const Cells&) = delete;
  ~Cells() {
#if H5_VERSION_GE(1, 12, 0)
    if (!bytes.empty()) H5Treclaim(type.get(), space.get(), H5P_DEFAULT, bytes.data());
#else
    if (!bytes.empty()) H5Dvlen_reclaim(type.get(), space.get(), H5P_DEFAULT, bytes.data());
#endif
  }

  [[nodiscard]] std::string text() const {
    if (H5Tget_class(type.get()) != H5T_STRING || bytes.empty()) return {};
    if (H5Tis_variable_str(type.get()) <= 0) return {bytes.begin(), std::ranges::find(bytes, 0)};
    const char* start = *reinterpret_cast<const char* const*>(bytes.data());
    return start != nullptr ? start : "";
  }

  Id type;
  Id space;
  std::vector<char> bytes;
};

void copy_attributes(const Calls& calls, const Id& from, const Id& to, bool without_packing) {
  std::vector<std::string> names;
  const auto note = [](hid_t, const char* name, const H5A_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  calls.check(H5Aiterate2(from.get(), H5_INDEX_NAME, H5_ITER_INC, nullptr, note, &names));
  for (const std::string& name : names) {
    if (without_packing && std::ranges::count(Packing::names, name) > 0) continue;
    const Cells cells(calls, calls.own(H5Aopen(from.get(), name.c_str(), H5P_DEFAULT)));
    if (H5Tdetect_class(cells.type.get(), H5T_REFERENCE) > 0) {
      calls.refuse("its attribute \"" + name +
                   "\" holds references, which cannot be carried over.\nChoose another name.");
    }
    const Id made = calls.own(H5Acreate2(to.get(), name.c_str(), cells.type.get(),
                                         cells.space.get(), H5P_DEFAULT, H5P_DEFAULT));
    if (!cells.bytes.empty())
      calls.check(H5Awrite(made.get(), cells.type.get(), cells.bytes.data()));
  }
}

/// A soft or an external link.
void copy_symbolic_link(const Calls& calls, const Id& from, const Id& to, const char* name,
                        const H5L_info_t& link) {
  std::string value(link.u.val_size, '\0');
  calls.check(H5Lget_val(from.get(), name, value.data(), value.size(), H5P_DEFAULT));
  calls.check(link.type == H5L_TYPE_SOFT
                  ? H5Lcreate_soft(value.c_str(), to.get(), name, H5P_DEFAULT, H5P_DEFAULT)
                  : H5Lcreate_ud(to.get(), name, link.type, value.data(), value.size(), H5P_DEFAULT,
                                 H5P_DEFAULT));
}

}  // namespace

std::optional<std::vector<double>> numbers_in(const Calls& calls, const Id& attribute,
                                              hssize_t most) {
  const H5T_class_t group = H5Tget_class(calls.own(H5Aget_type(attribute.get())).get());
  const hssize_t count =
      H5Sget_simple_extent_npoints(calls.own(H5Aget_space(attribute.get())).get());
  if ((group != H5T_FLOAT && group != H5T_INTEGER) || count < 0 || count > most) return {};
  std::vector<double> numbers(count);
  if (count > 0) calls.check(H5Aread(attribute.get(), H5T_NATIVE_DOUBLE, numbers.data()));
  return numbers;
}

Packing packing_of(const Calls& calls, const Id& dataset, const Element& element,
                   const std::string& label) {
  using enum Element::Kind;
  Packing packing;
  if (element.kind != real && element.kind != signed_integer && element.kind != unsigned_integer)
    return packing;
  const auto blame = [&](const char* name) {
    packing.causes += fmt::format("{}{}", packing.causes.empty() ? "" : ", ", name);
  };
  if (const Id flag(H5Aopen(dataset.get(), "_Unsigned", H5P_DEFAULT)); flag.get() >= 0) {
    packing.is_unsigned =
        element.kind == signed_integer && lower_case(Cells(calls, flag).text()) == "true";
    if (packing.is_unsigned) blame("_Unsigned");
  }
  // The numbers of an attribute, other than `neutral` and NaN, which make no difference.
  const auto numbers = [&](const char* name, hssize_t most, double neutral = NAN) {
    const Id attribute(H5Aopen(dataset.get(), name, H5P_DEFAULT));
    if (attribute.get() < 0) return std::vector<double>{};
    auto found = numbers_in(calls, attribute, most);
    if (!found) {
      blame(name);
      packing.flaw = fmt::format("{} has an attribute {} that is not {}", label, name,
                                 most == 1 ? "one number" : "a short list of numbers");
      return std::vector<double>{};
    }
    std::erase_if(*found, [&](double value) { return std::isnan(value) || value == neutral; });
    if (!found->empty()) blame(name);
    return *found;
  };
  // As a cell with that value reads.
  const auto as_stored = [&](double value) -> double {
    if (element == element_of<float>) return static_cast<float>(value);
    return packing.is_unsigned && value < 0
               ? value + std::ldexp(1.0, 8 * static_cast<int>(element.size))
               : value;
  };
  for (const double value : numbers("scale_factor", 1, 1)) packing.scale = value;
  for (const double value : numbers("add_offset", 1, 0)) packing.offset = value;
  for (const char* name : {"_FillValue", "missing_value"}) {
    for (const double value : numbers(name, 16)) packing.missing.push_back(as_stored(value));
  }
  // A limit in floating point on integers is one on the values that they stand for.
  const auto limit = [&](const char* name, double value, bool upper) {
    const Id type =
        calls.own(H5Aget_type(calls.own(H5Aopen(dataset.get(), name, H5P_DEFAULT)).get()));
    if (element.kind != real && H5Tget_class(type.get()) == H5T_FLOAT) {
      upper = upper == (packing.scale > 0);
      value = (value - packing.offset) / packing.scale + (upper ? 0.5 : -0.5);
    } else {
      value = as_stored(value);
    }
    (upper ? packing.most : packing.least) = value;
  };
  for (const double value : numbers("valid_min", 1)) limit("valid_min", value, false);
  for (const double value : numbers("valid_max", 1)) limit("valid_max", value, true);
  if (const std::vector<double> range = numbers("valid_range", 2); range.size() == 2) {
    limit("valid_range", range[0], false);
    limit("valid_range", range[1], true);
  }
  double fill = 0;
  H5Pget_fill_value(calls.own(H5Dget_create_plist(dataset.get())).get(), H5T_NATIVE_DOUBLE, &fill);
  if (fill == default_fill(dataset, element) && !packing.is_unsigned)
    packing.missing.push_back(fill);
  return packing;
}

void copy_metadata(const Calls& calls, const Id& from, const Id& to, bool unpacked) {
  using Links = std::vector<std::pair<std::string, H5L_info_t>>;
  Links links;
  const auto note = [](hid_t, const char* name, const H5L_info_t* link, void* list) -> herr_t {
    static_cast<Links*>(list)->emplace_back(name, *link);
    return 0;
  };
  calls.check(H5Lvisit(from.get(), H5_INDEX_NAME, H5_ITER_INC, note, &links));  // Parents first.
  const auto open = [&](const Id& file, const char* name) {
    return calls.own(H5Oopen(file.get(), name, H5P_DEFAULT));
  };
  copy_attributes(calls, open(from, "/"), open(to, "/"), false);
  const char* dataset = nullptr;  // Its first name, which is the one that `to` has.
  for (const auto& [path, link] : links) {
    const char* name = path.c_str();
    if (link.type != H5L_TYPE_HARD) {
      copy_symbolic_link(calls, from, to, name, link);
      continue;
    }
    const Id object = open(from, name);
    const H5I_type_t kind = H5Iget_type(object.get());
    if (kind == H5I_DATATYPE) {
      calls.check(H5Ocopy(from.get(), name, to.get(), name, H5P_DEFAULT, H5P_DEFAULT));
    } else if (kind == H5I_DATASET && dataset != nullptr) {
      calls.check(H5Lcreate_hard(to.get(), dataset, to.get(), name, H5P_DEFAULT, H5P_DEFAULT));
    } else {
      if (kind == H5I_DATASET) dataset = name;
      if (H5Lexists(to.get(), name, H5P_DEFAULT) <= 0) {
        const Id made = calls.own(H5Gcreate2(to.get(), name, H5P_DEFAULT,
                                             calls.timeless(H5P_GROUP_CREATE).get(), H5P_DEFAULT));
      }
      copy_attributes(calls, object, open(to, name), unpacked && kind == H5I_DATASET);
    }
  }
}

}  // namespace spillway::detail::hdf5
