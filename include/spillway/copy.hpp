#pragma once

// The same cells in a new array.

#include <array>

#include "spillway/array.hpp"

namespace spillway {
namespace detail {

/// Without a `layout`, the result is split as `from` is, as far as its shape allows.
Handle record_copy(const Handle& from, const Index3& order, const Layout* layout);

}  // namespace detail

/// Axis `k` of the result is axis `order[k]` of `array`, as in numpy.
template <class T, int N>
[[nodiscard]] Array<T, N> transpose(const Array<T, N>& array, const Index<N>& order,
                                    const Layout& layout = {}) {
  detail::Index3 all{0, 1, 2};
  for (int axis = 0; axis < N; ++axis) all[axis] = order[axis];
  return Array<T, N>(detail::record_copy(array.handle(), all, &layout));
}

/// The result is split among the ranks as `array` is.
template <class T, int N>
[[nodiscard]] Array<T, N> copy(const Array<T, N>& array) {
  return Array<T, N>(detail::record_copy(array.handle(), {0, 1, 2}, nullptr));
}

/// The result is split as `layout` says.
template <class T, int N>
[[nodiscard]] Array<T, N> copy(const Array<T, N>& array, const Layout& layout) {
  return Array<T, N>(detail::record_copy(array.handle(), {0, 1, 2}, &layout));
}

}  // namespace spillway
