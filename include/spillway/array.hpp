#pragma once

#include <type_traits>
#include <utility>

#include "spillway/detail/host/handle.hpp"
#include "spillway/layout.hpp"
#include "spillway/runtime.hpp"
#include "spillway/shape.hpp"

namespace spillway {

/// A move-only handle to an array of `T` with `N` axes, spread over the ranks.
/// Contents that no handle and no recorded launch refers to are never stored, so let go of an array
/// as soon as you are done with it.
template <class T, int N>
class Array {
  static_assert(std::is_trivially_copyable_v<T>,
                "An array's cells are moved as bytes, so their type must be trivially copyable.");
  static_assert(std::is_default_constructible_v<T>,
                "The type of a cell needs a default constructor.");
  static_assert(alignof(T) <= 256, "A cell may need an alignment of at most 256 bytes.");

 public:
  using value_type = T;
  static constexpr int axes = N;

  /// An empty handle, to be assigned to.
  Array() = default;

  /// An array whose bytes are all zero.
  Array(Runtime& runtime, const Shape<N>& shape, const Layout& layout = {})
      : handle_(detail::Handle::blank(runtime.engine(), N, detail::with_axes<3>(shape, 1),
                                      sizeof(T), layout)) {}

  /// An array of zero bytes that is split among the ranks as `other` is.
  template <class U>
  Array(const Array<U, N>& other, const Shape<N>& shape)
      : handle_(other.handle().sibling(detail::with_axes<3>(shape, 1), sizeof(T))) {}

  explicit Array(detail::Handle handle) : handle_(std::move(handle)) {}

  /// False for a handle that is default-constructed or moved from.
  explicit operator bool() const { return !handle_.empty(); }

  [[nodiscard]] Shape<N> shape() const { return detail::with_axes<N>(handle_.extent(), 1); }
  [[nodiscard]] Box<N> domain() const { return {{}, shape()}; }
  [[nodiscard]] std::int64_t size() const { return domain().volume(); }

  /// The cells that this rank stores. May be empty.
  [[nodiscard]] Box<N> owned() const { return detail::with_axes<N>(handle_.owned()); }

  [[nodiscard]] detail::Handle& handle() { return handle_; }
  [[nodiscard]] const detail::Handle& handle() const { return handle_; }

 private:
  detail::Handle handle_;
};

}  // namespace spillway
