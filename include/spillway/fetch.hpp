#pragma once

#include <cstddef>
#include <cstring>
#include <vector>

#include "spillway/array.hpp"
#include "spillway/future.hpp"

namespace spillway {

inline constexpr std::size_t max_fetch_bytes = std::size_t{1} << 30U;

namespace detail {
Promise record_fetch(const Handle& array, const Box3& box, const Index3& step);
}

/// The cells of `box` in C order, on every rank: on each axis the first, and every `step`th after
/// it. They come to ordinary host memory, outside the budgets.
template <class T, int N>
[[nodiscard]] Future<std::vector<T>> fetch(const Array<T, N>& array, const Box<N>& box,
                                           const Index<N>& step) {
  const detail::Promise promise = detail::record_fetch(array.handle(), detail::with_axes<3>(box),
                                                       detail::with_axes<3>(step, 1));
  std::size_t count = box.empty() ? 0 : 1;
  for (int axis = 0; axis < N; ++axis) count *= (box.extent(axis) - 1) / step[axis] + 1;
  return {promise, [count](const std::vector<detail::Word>& words) {
            std::vector<T> cells(count);
            if (count > 0)
              std::memcpy(static_cast<void*>(cells.data()), words.data(), count * sizeof(T));
            return cells;
          }};
}

/// All the cells of `box`.
template <class T, int N>
[[nodiscard]] Future<std::vector<T>> fetch(const Array<T, N>& array, const Box<N>& box) {
  return fetch(array, box, detail::with_axes<N>(detail::Index3{1, 1, 1}, 1));
}

}  // namespace spillway
