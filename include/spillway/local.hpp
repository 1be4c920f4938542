#pragma once

// Arrays from and to a program's own memory, split among the ranks in its own way. Both calls
// return when they are done with that memory.

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "spillway/array.hpp"

namespace spillway {

/// One rank's cells of an array, in host memory or in its GPU's. It owns nothing.
template <class T, int N>
struct Local {
  /// `cells` holds the box `own` and `ghosts` more cells on every side, in C order.
  Local(T* cells, const Box<N>& own, std::int64_t ghosts = 0) : data(cells), box(own), stored(own) {
    for (int axis = 0; axis < N; ++axis) {
      stored.lo[axis] -= ghosts;
      stored.hi[axis] += ghosts;
    }
  }

  /// `cells` holds the box `all` in C order, for padding that differs by side.
  Local(T* cells, const Box<N>& own, const Box<N>& all) : data(cells), box(own), stored(all) {}

  T* data;
  Box<N> box;  ///< The cells to move, by position in the whole array. It may be empty.
  Box<N> stored;
};

namespace detail {

struct LocalCells {
  std::byte* data;
  Box3 box;
  Box3 stored;
};

template <class T, int N>
LocalCells untyped(const Local<T, N>& local) {
  return {reinterpret_cast<std::byte*>(const_cast<std::remove_const_t<T>*>(local.data)),
          with_axes<3>(local.box), with_axes<3>(local.stored)};
}

void import_cells(Handle& array, const LocalCells& cells);
void export_cells(const Handle& array, const LocalCells& cells);

}  // namespace detail

/// Replaces the array's contents. The ranks' boxes must hold each of its cells exactly once.
template <class T, int N, class Cell>
void import_from(const Local<Cell, N>& local, Array<T, N>& array) {
  static_assert(std::is_same_v<std::remove_const_t<Cell>, T>, "An import converts no type.");
  detail::import_cells(array.handle(), detail::untyped(local));
}

/// Runs what is recorded, and copies the cells of each rank's box to it. Boxes may overlap, so a
/// rank can ask for its ghosts too, and they need not cover the array.
template <class T, int N>
void export_to(const Local<T, N>& local, const Array<T, N>& array) {
  detail::export_cells(array.handle(), detail::untyped(local));
}

}  // namespace spillway
