#include "io/hdf5_handle.hpp"

#include <cstdint>

#include "base/text.hpp"
#include "spillway/error.hpp"

namespace spillway::detail::hdf5 {

std::unique_lock<std::recursive_mutex> take_turn() {
  static std::recursive_mutex mutex;
  return std::unique_lock(mutex);
}

Calls::Calls(std::string failure) : failure_(std::move(failure)) {
  H5dont_atexit();  // Its exit handler crashes on a file whose closing has failed.
  H5Eget_auto2(H5E_DEFAULT, &handler_, &handler_data_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Calls::~Calls() { H5Eset_auto2(H5E_DEFAULT, handler_, handler_data_); }

void Calls::fail() const {
  std::string cause = "HDF5 gives no reason";
  const auto take_innermost = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_innermost, &cause);
  // A failed write comes with a page of addresses around the system's own words.
  constexpr std::string_view lead = "error message = '";
  if (const std::size_t at = cause.find(lead); at != std::string::npos) {
    cause = cause.substr(at + lead.size());
    cause = cause.substr(0, cause.find('\''));
  }
  if (cause.find("version") != std::string::npos) {
    cause = fmt::format(
        "it seems to be in a newer format than HDF5 {}.{} reads ({}).\nRewrite it with a newer "
        "h5repack, or from h5py without libver=\"latest\".",
        H5_VERS_MAJOR, H5_VERS_MINOR, cause);
  }
  refuse(cause);
}

void Calls::refuse(const std::string& cause) const { throw FileError(failure_ + ": " + cause); }

Id Calls::timeless(hid_t kind) const {
  Id list = own(H5Pcreate(kind));
  check(H5Pset_obj_track_times(list.get(), false));
  return list;
}

Id Calls::file_access() const {
  Id access = own(H5Pcreate(H5P_FILE_ACCESS));
#if H5_VERSION_GE(1, 12, 1) || (H5_VERS_MINOR == 10 && H5_VERS_RELEASE >= 7)
  check(H5Pset_file_locking(access.get(), false, true));
#endif
  // It would grow to 32 MiB of the file's index of chunks, which take ten times that in memory.
  H5AC_cache_config_t cache{};
  cache.version = H5AC__CURR_CACHE_CONFIG_VERSION;
  check(H5Pget_mdc_config(access.get(), &cache));
  cache.max_size = cache.initial_size;
  check(H5Pset_mdc_config(access.get(), &cache));
  return access;
}

Id Calls::real_type(std::size_t size, H5T_order_t order) const {
  Id type = own(H5Tcopy(size == 8 ? H5T_IEEE_F64LE : H5T_IEEE_F32LE));
  if (size == 2) {
    check(H5Tset_fields(type.get(), 15, 10, 5, 0, 10));
    check(H5Tset_size(type.get(), 2));
    check(H5Tset_ebias(type.get(), 15));
  }
  check(H5Tset_order(type.get(), order));
  return type;
}

Id Calls::type_of(const Element& element, H5T_order_t order) const {
  using enum Element::Kind;
  if (element.kind == real) return real_type(element.size, order);
  if (element.kind == bytes) return own(H5Tcreate(H5T_OPAQUE, element.size));
  if (element.kind == complex) {
    const Id part = real_type(element.size / 2, order);
    Id type = own(H5Tcreate(H5T_COMPOUND, element.size));
    check(H5Tinsert(type.get(), "r", 0, part.get()));
    check(H5Tinsert(type.get(), "i", element.size / 2, part.get()));
    return type;
  }
  if (element.kind == boolean) {
    Id type = own(H5Tenum_create(H5T_NATIVE_INT8));
    for (const std::int8_t value : {std::int8_t{0}, std::int8_t{1}}) {
      check(H5Tenum_insert(type.get(), value == 0 ? "FALSE" : "TRUE", &value));
    }
    return type;
  }
  Id type = own(H5Tcopy(element.kind == signed_integer ? H5T_STD_I64LE : H5T_STD_U64LE));
  check(H5Tset_size(type.get(), element.size));
  check(H5Tset_order(type.get(), order));
  return type;
}

}  // namespace spillway::detail::hdf5
