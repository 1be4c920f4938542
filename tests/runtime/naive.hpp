#pragma once

// Arrays as plain vectors, with none of the library's machinery.

#include <cstdint>
#include <vector>

#include "spillway/edge.hpp"
#include "spillway/shape.hpp"

namespace spillway::test {

template <class T, int N>
struct Naive {
  Shape<N> shape;
  std::vector<T> cells;

  Naive() = default;
  explicit Naive(const Shape<N>& extents) : shape(extents), cells(Box<N>{{}, extents}.volume()) {}

  [[nodiscard]] Box<N> domain() const { return {{}, shape}; }

  [[nodiscard]] std::size_t place(const Index<N>& cell) const {
    std::int64_t at = 0;
    for (int axis = 0; axis < N; ++axis) at = at * shape[axis] + cell[axis];
    return at;
  }
  T& operator[](const Index<N>& cell) { return cells[place(cell)]; }
  const T& operator[](const Index<N>& cell) const { return cells[place(cell)]; }

  /// The value at any position, inside or not.
  [[nodiscard]] T beyond(Index<N> cell, const Edges<T>& edges) const {
    for (int axis = N - 1; axis >= 0; --axis) {
      const std::int64_t last = shape[axis] - 1;
      for (std::int64_t& i = cell[axis]; i < 0 || i > last;) {
        const Face<T>& face = edges.face(axis, i < 0 ? 0 : 1);
        if (!face.edge) return face.value;
        const std::int64_t wall = i < 0 ? 0 : last;
        const std::int64_t inward = i < 0 ? 1 : -1;
        const std::int64_t distance = (wall - i) * inward;
        switch (*face.edge) {
          case Edge::periodic: i = (i % shape[axis] + shape[axis]) % shape[axis]; break;
          case Edge::clamp: i = wall; break;
          case Edge::mirror: i = last == 0 ? 0 : wall + inward * distance; break;
          case Edge::symmetric: i = wall + inward * (distance - 1); break;
        }
      }
    }
    return (*this)[cell];
  }

  /// What a kernel would get for a read with a reach.
  struct Around {
    const Naive* array;
    Index<N> centre;
    const Edges<T>* edges;

    template <class... Offsets>
    T operator()(Offsets... offsets) const {
      Index<N> cell(offsets...);
      for (int axis = 0; axis < N; ++axis) cell[axis] += centre[axis];
      return array->beyond(cell, *edges);
    }
  };
  [[nodiscard]] Around around(const Index<N>& cell, const Edges<T>& edges) const {
    return {this, cell, &edges};
  }
};

}  // namespace spillway::test
