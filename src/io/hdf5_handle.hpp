#pragma once

#include <hdf5.h>

#include <algorithm>
#include <bit>
#include <mutex>
#include <string>
#include <utility>

#include "spillway/element.hpp"

namespace spillway::detail::hdf5 {

inline constexpr H5T_order_t native_order =
    std::endian::native == std::endian::little ? H5T_ORDER_LE : H5T_ORDER_BE;

/// HDF5 is not thread-safe, and runtimes may be on different threads.
[[nodiscard]] std::unique_lock<std::recursive_mutex> take_turn();

/// Any HDF5 identifier, closed on destruction.
class Id {
 public:
  explicit Id(hid_t id = H5I_INVALID_HID) : id_(id) {}
  Id(Id&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Id& operator=(Id&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Id() {
    const auto turn = take_turn();
    if (id_ >= 0) H5Idec_ref(id_);
  }

  [[nodiscard]] hid_t get() const { return id_; }
  [[nodiscard]] hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_;
};

/// The text that one of HDF5's getters gives. `get(text, room)` returns its length.
template <class Get>
std::string text_from(const Get& get) {
  std::string text(std::max<ssize_t>(get(nullptr, 0), 0), '\0');
  get(text.data(), text.size() + 1);
  return text;
}

/// The name of the file that holds `object`. A link may have led to another than the one opened.
inline std::string file_of(const Id& object) {
  return text_from(
      [&](char* text, std::size_t room) { return H5Fget_name(object.get(), text, room); });
}

/// While it lives, HDF5 prints nothing, and its failures can be turned into FileErrors.
class Calls {
 public:
  /// `failure` starts each message, as in `cannot read "a.h5"`.
  explicit Calls(std::string failure);
  ~Calls();
  Calls(const Calls&) = delete;
  Calls& operator=(const Calls&) = delete;

  /// Returns `result`, or throws if it is negative.
  template <class Result>
  Result check(Result result) const {  // NOLINT(modernize-use-nodiscard)
    if (result < 0) fail();
    return result;
  }

  [[nodiscard]] Id own(hid_t id) const { return Id(check(id)); }

  [[noreturn]] void refuse(const std::string& cause) const;

  /// Access without file locks, which many cluster file systems lack, and with a small cache.
  [[nodiscard]] Id file_access() const;

  /// A list of creation properties that records no times, so that equal contents give equal bytes.
  [[nodiscard]] Id timeless(hid_t kind) const;

  /// The type that h5py uses for `element`.
  [[nodiscard]] Id type_of(const Element& element, H5T_order_t order) const;

 private:
  [[noreturn]] void fail() const;
  [[nodiscard]] Id real_type(std::size_t size, H5T_order_t order) const;

  std::unique_lock<std::recursive_mutex> turn_ = take_turn();
  std::string failure_;
  H5E_auto2_t handler_ = nullptr;
  void* handler_data_ = nullptr;
};

}  // namespace spillway::detail::hdf5
