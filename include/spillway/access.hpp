#pragma once

// What a launch touches. Each of these, in order, gives the kernel one argument. In place of an
// array each takes a `std::array` of arrays of one shape, and the argument is then indexed first.

#include <array>
#include <cstddef>
#include <ranges>
#include <span>
#include <type_traits>
#include <vector>

#include "spillway/array.hpp"
#include "spillway/detail/host/call.hpp"
#include "spillway/edge.hpp"
#include "spillway/reach.hpp"

namespace spillway {
namespace detail {

/// One array or a list of them.
template <class Arrays>
struct Field;

template <class T, int N>
struct Field<Array<T, N>> {
  using Value = T;
  static constexpr int axes = N;
  static constexpr int count = 1;
  static constexpr bool list = false;
  static auto& at(auto& array, int /*component*/) { return array; }
};

template <class T, int N, std::size_t Count>
struct Field<std::array<Array<T, N>, Count>> {
  static_assert(Count > 0, "A list of arrays holds at least one.");
  using Value = T;
  static constexpr int axes = N;
  static constexpr int count = Count;
  static constexpr bool list = true;
  static auto& at(auto& arrays, int component) { return arrays[component]; }
};

template <class T, int N>
struct Field<std::vector<Array<T, N>>> : Field<Array<T, N>> {
  static_assert(sizeof(T) == 0,
                "A kernel is compiled for the number of arrays in a list, so keep them in a "
                "std::array and not in a std::vector.");
};

template <class Arrays>
using ValueOf = typename Field<Arrays>::Value;

template <class Arrays>
struct Field<const Arrays> : Field<Arrays> {
  static_assert(sizeof(Arrays) == 0, "write and update take an array that is not const.");
};

template <class Arrays, Mode M>
struct CellAccess {
  std::conditional_t<M == Mode::read, const Arrays, Arrays>* arrays;
};

template <class Arrays, class ReachType, bool Constants>
struct StencilAccess {
  const Arrays* arrays;
  Edges<ValueOf<Arrays>> edges;
};

template <class Arrays>
struct GhostedAccess {
  const Arrays* arrays;
  int depth;
  Edges<ValueOf<Arrays>> edges;
};

template <class T>
struct TableAccess {
  std::span<const T> values;
};

struct PositionAccess {};

struct Operations {
  double per_cell;
};

}  // namespace detail

/// The kernel gets the value of its cell.
template <class Arrays, class = detail::ValueOf<Arrays>>
detail::CellAccess<Arrays, detail::Mode::read> read(const Arrays& arrays) {
  return {&arrays};
}

/// The kernel gets a function of offsets: `u(0, -1)` is the neighbour below on axis 1.
template <class Arrays, class ReachType>
detail::StencilAccess<Arrays, ReachType, false> read(const Arrays& arrays, ReachType /*reach*/,
                                                     Edge edge) {
  return {&arrays, edge};
}

/// The same, with a rule for each face.
template <class Arrays, class ReachType, std::same_as<NoConstants> None>
detail::StencilAccess<Arrays, ReachType, false> read(const Arrays& arrays, ReachType /*reach*/,
                                                     const Edges<None>& edges) {
  return {&arrays, edges};
}

/// The same, with constants.
template <class Arrays, class ReachType>
detail::StencilAccess<Arrays, ReachType, true> read(const Arrays& arrays, ReachType /*reach*/,
                                                    const Edges<detail::ValueOf<Arrays>>& edges) {
  return {&arrays, edges};
}

template <class Arrays, class ReachType>
  requires requires { ReachType::corners; }
auto read(const Arrays& arrays, ReachType reach) {
  static_assert(sizeof(Arrays) == 0,
                "A read with a reach says what lies beyond the faces: read(u, star<1>, clamp).");
  return read(arrays, reach, clamp);
}

/// The kernel gets a reference that it must assign. Cells outside the launch keep their values.
template <class Arrays, class = detail::ValueOf<Arrays>>
detail::CellAccess<Arrays, detail::Mode::write> write(Arrays& arrays) {
  return {&arrays};
}

/// The kernel gets a reference to its cell's value. A `read` of the same array in the same launch
/// sees the old values.
template <class Arrays, class = detail::ValueOf<Arrays>>
detail::CellAccess<Arrays, detail::Mode::update> update(Arrays& arrays) {
  return {&arrays};
}

/// The kernel gets the `Index<N>` of its cell in the whole array.
inline constexpr detail::PositionAccess position{};

/// Says roughly how many floating-point instructions a cell takes, for a kernel that is bound by
/// them and not by memory. It steers the length of passes, and gives the kernel no argument.
[[nodiscard]] inline detail::Operations operations(double per_cell) { return {per_cell}; }

inline constexpr std::size_t max_table_bytes = std::size_t{16} << 20U;

/// The kernel gets a `std::span<const T>` of a copy of `values`, which are the same on every rank.
template <std::ranges::contiguous_range Values>
detail::TableAccess<std::ranges::range_value_t<Values>> table(const Values& values) {
  static_assert(std::is_trivially_copyable_v<std::ranges::range_value_t<Values>>,
                "A table is moved as bytes, so its values must be trivially copyable.");
  return {{std::ranges::data(values), std::ranges::size(values)}};
}

}  // namespace spillway
