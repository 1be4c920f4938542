#pragma once

// A launch's arguments in the form that loops use: plain data, passed to a GPU by value.
// host/declare.hpp makes them, and points them at the cells of a piece.

#include "spillway/detail/kernel/fold.hpp"
#include "spillway/detail/kernel/geometry.hpp"
#include "spillway/detail/kernel/stray.hpp"

namespace spillway::detail {

/// The sign and payload of a computed NaN depend on the order in which the compiler happened to
/// put the operands, which differs between a loop and its remainder. So one NaN is stored for all.
template <class T>
SPILLWAY_HOST_DEVICE T storable(const T& value) {
  if constexpr (std::is_floating_point_v<T>) {
    // NOLINTNEXTLINE(misc-redundant-expression): unlike isnan, this vectorises everywhere.
    return value == value ? value : std::numeric_limits<T>::quiet_NaN();
  } else {
    return value;
  }
}

/// What an operand that is not an array says of itself.
struct NoArray {
  static constexpr std::size_t cell_bytes = 0;
  static constexpr std::size_t bytes = 0;
  static constexpr bool loads = false;
};

template <class T, int Count, bool List, Mode M>
struct CellOperand {
  using Value = T;
  using Pointer = std::conditional_t<M == Mode::read, const T*, T*>;
  /// What the kernel is handed: a value, or a `std::array` of them.
  using Values = std::conditional_t<List, std::array<T, Count>, T>;
  using Argument = std::conditional_t<M == Mode::read, const Values&, Values&>;
  static constexpr int count = Count;
  static constexpr std::size_t cell_bytes = sizeof(T);
  static constexpr std::size_t bytes = sizeof(Values);
  static constexpr bool loads = M != Mode::write;
  static constexpr bool stores = M != Mode::read;

  Pointer data[Count];
  int first;

  /// One array's value among `values`.
  SPILLWAY_HOST_DEVICE static auto& at(auto& values, [[maybe_unused]] int component) {
    if constexpr (List) {
      return values[component];
    } else {
      return values;
    }
  }

  SPILLWAY_HOST_DEVICE void load(Values& values, std::int64_t offset) const {
    if constexpr (loads) {
      SPILLWAY_UNROLL
      for (int k = 0; k < Count; ++k) at(values, k) = data[k][offset];
    } else {
      values = Values();
    }
  }

  SPILLWAY_HOST_DEVICE void store(const Values& values, std::int64_t offset) const {
    if constexpr (stores) {
      SPILLWAY_UNROLL
      for (int k = 0; k < Count; ++k) data[k][offset] = storable(at(values, k));
    }
  }
};

/// What a kernel calls to read a neighbour. `Source` knows where neighbours are kept.
template <class Source, int N>
struct Neighbours {
  const Source* source;
  int component;
  int cell;  ///< Which of the cells that the source serves at once.

  template <class... Offsets>
  SPILLWAY_HOST_DEVICE auto operator()(Offsets... offsets) const {
    static_assert(sizeof...(Offsets) == N, "Give one offset for each axis of the array.");
    static_assert((std::is_integral_v<Offsets> && ...), "An offset is a whole number of cells.");
    const int offset[3] = {static_cast<int>(offsets)...};
    return source->neighbour(component, cell, offset[0], offset[1], offset[2]);
  }
};

template <class Source, int N, int Count>
struct NeighbourList {
  const Source* source;
  int cell;

  SPILLWAY_HOST_DEVICE static constexpr int size() { return Count; }
  SPILLWAY_HOST_DEVICE Neighbours<Source, N> operator[](int component) const {
    return {source, component, cell};
  }
};

template <class T, int N, int Count, bool List, class ReachType, bool Constants>
struct StencilOperand {
  using Value = T;
  static constexpr int axes = N;
  static constexpr int count = Count;
  static constexpr bool corners = ReachType::corners;
  static constexpr bool has_constants = Constants;
  static constexpr std::size_t cell_bytes = sizeof(T);
  static constexpr std::size_t bytes = sizeof(T) * Count;
  static constexpr bool loads = true;

  const T* data[Count];
  Index3 extent;
  AxisRules rules[3];
  T constants[Constants ? N : 1][2];
  Stray* stray;
  int first;

  SPILLWAY_HOST_DEVICE static constexpr int below(int axis) {
    return axis < N ? ReachType::below(axis) : 0;
  }
  SPILLWAY_HOST_DEVICE static constexpr int above(int axis) {
    return axis < N ? ReachType::above(axis) : 0;
  }
  SPILLWAY_HOST_DEVICE static constexpr int width(int axis) {
    return below(axis) + 1 + above(axis);
  }

  /// Notes a read that is out of reach, and turns it into one of `cell` itself. Of offsets that are
  /// constants and within reach, the compiler leaves nothing.
  SPILLWAY_HOST_DEVICE void confine(int& component, const Index3& cell, int& d0, int& d1,
                                    int& d2) const {
    const auto within = [](int axis, int d) { return d >= -below(axis) && d <= above(axis); };
    const int axes_used = int{d0 != 0} + int{d1 != 0} + int{d2 != 0};
    const bool listed = component >= 0 && component < Count;
    if (listed && within(0, d0) && within(1, d1) && within(2, d2) && (corners || axes_used <= 1))
      return;
    if (stray != nullptr) stray->note(first, component, cell, d0, d1, d2);
    component = d0 = d1 = d2 = 0;
  }

  /// True if no edge rule applies within reach of the coordinates `first` to `last` on `Axis`.
  template <int Axis>
  [[nodiscard]] SPILLWAY_HOST_DEVICE bool is_clear(std::int64_t first, std::int64_t last) const {
    return Axis >= N || rules[Axis].low == Rule::open ||
           (first >= below(Axis) && last < extent[Axis] - above(Axis));
  }

  /// What coordinate `index` on `Axis` adds to an offset, or one of `fold`'s constants.
  /// `Clear` promises that no edge rule applies.
  template <int Axis, bool Clear = false>
  [[nodiscard]] SPILLWAY_HOST_DEVICE std::int64_t term(const Geometry& geometry,
                                                       std::int64_t index) const {
    if constexpr (Axis >= N) {
      return 0;
    } else {
      if constexpr (!Clear) index = fold(index, extent[Axis], rules[Axis]);
      if (!Clear && Constants && is_constant(index)) return index;
      return (index - geometry.box.lo[Axis]) * (Axis == N - 1 ? 1 : geometry.stride[Axis]);
    }
  }

  /// The terms of the coordinates within reach of `index`, from the lowest up.
  template <int Axis>
  SPILLWAY_HOST_DEVICE void terms(const Geometry& geometry, std::int64_t index,
                                  std::int64_t* result) const {
    SPILLWAY_UNROLL
    for (int d = 0; d < width(Axis); ++d) {
      result[d] = term<Axis, true>(geometry, index + d - below(Axis));
    }
    if (is_clear<Axis>(index, index)) return;
    SPILLWAY_UNROLL
    for (int d = 0; d < width(Axis); ++d) result[d] = term<Axis>(geometry, index + d - below(Axis));
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE T fetch(int component, std::int64_t term0, std::int64_t term1,
                                             std::int64_t term2) const {
    if constexpr (Constants) {
      if constexpr (N > 2) {
        if (is_constant(term2)) return term2 == low_constant ? constants[2][0] : constants[2][1];
      }
      if constexpr (N > 1) {
        if (is_constant(term1)) return term1 == low_constant ? constants[1][0] : constants[1][1];
      }
      if (is_constant(term0)) return term0 == low_constant ? constants[0][0] : constants[0][1];
    }
    return data[component][term0 + (term1 + term2)];
  }

  template <class Source>
  SPILLWAY_HOST_DEVICE static auto argument(const Source& source, int cell) {
    if constexpr (List) {
      return NeighbourList<Source, N, Count>{&source, cell};
    } else {
      return Neighbours<Source, N>{&source, 0, cell};
    }
  }
};

template <int N>
struct PositionOperand : NoArray {};

template <class T>
struct TableOperand : NoArray {
  const T* data;
  std::size_t size;
  int slot = 0;
  unsigned staged_at = 0;  ///< Where a block keeps its copy, in 16 bytes of shared memory.
};

template <class Operand>
inline constexpr int axes_of_stencil = 0;
template <class T, int N, int Count, bool List, class ReachType, bool Constants>
inline constexpr int axes_of_stencil<StencilOperand<T, N, Count, List, ReachType, Constants>> = N;

template <class Operand>
concept StencilRead = axes_of_stencil<Operand> > 0;

template <class Operand>
inline constexpr bool is_position = false;
template <int N>
inline constexpr bool is_position<PositionOperand<N>> = true;

template <class Operand>
inline constexpr bool is_table = false;
template <class T>
inline constexpr bool is_table<TableOperand<T>> = true;

}  // namespace spillway::detail
