#pragma once

// `declare` adds an argument of a launch to the call and returns its operand, if it has one.

#include <cstring>
#include <span>
#include <tuple>
#include <type_traits>

#include "spillway/detail/host/bind.hpp"
#include "spillway/mapping.hpp"

namespace spillway::detail {

inline constexpr std::int64_t farthest_corner = std::int64_t{1} << 48U;

template <int N, class Arrays>
int add_arrays(Call& call, Arrays& arrays, Access access) {
  using F = Field<std::remove_const_t<Arrays>>;
  static_assert(F::axes == N,
                "All the arrays of a launch have the same number of axes, unless they are read "
                "`along` some of its axes.");
  const int first = static_cast<int>(call.arrays.size());
  access.argument = first > 0 ? call.arrays.back().argument + 1 : 1;
  for (int k = 0; k < F::count; ++k) {
    access.array = &F::at(arrays, k).handle();
    if constexpr (!std::is_const_v<Arrays>) access.target = &F::at(arrays, k).handle();
    if (k > 0 && access.array->extent() != call.arrays[first].array->extent()) {
      throw UsageError('"' + call.name + "\" has a list of arrays whose shapes differ");
    }
    call.arrays.push_back(access);
  }
  return first;
}

template <int N, class Arrays, Mode M>
auto declare(Call& call, const CellAccess<Arrays, M>& access) {
  using F = Field<Arrays>;
  CellOperand<typename F::Value, F::count, F::list, M> operand{};
  Access cells;
  cells.mode = M;
  operand.first = add_arrays<N>(call, *access.arrays, cells);
  return std::make_tuple(operand);
}

template <int N, class Arrays, class ReachType, bool Constants>
auto declare(Call& call, const StencilAccess<Arrays, ReachType, Constants>& access) {
  using F = Field<Arrays>;
  using T = typename F::Value;
  auto operand = StencilOperand<T, N, F::count, F::list, ReachType, Constants>();
  Access cells;
  Stencil& stencil = cells.stencil.emplace();
  stencil.corners = ReachType::corners;
  if (Constants && call.fills_edges) cells.constants.resize(6 * sizeof(T));
  for (int axis = 0; axis < N; ++axis) {
    stencil.reach.below[axis] = ReachType::below(axis);
    stencil.reach.above[axis] = ReachType::above(axis);
    for (int side = 0; side < 2; ++side) {
      const Face<T>& face = access.edges.face(axis, side);
      (side == 0 ? stencil.rules[axis].low : stencil.rules[axis].high) =
          face.edge ? static_cast<Rule>(*face.edge) : Rule::constant;
      if constexpr (Constants) operand.constants[axis][side] = face.value;
    }
  }
  if (!cells.constants.empty()) {
    std::memcpy(cells.constants.data(), &operand.constants, sizeof(operand.constants));
  }
  operand.first = add_arrays<N>(call, *access.arrays, cells);
  return std::make_tuple(operand);
}

/// The axes of the arrays that an argument names, or the fewest that a launch with it has. It is 0
/// if it names no array.
template <class Argument>
inline constexpr int axes_named = 0;
template <class Arrays, Mode M>
inline constexpr int axes_named<CellAccess<Arrays, M>> = Field<Arrays>::axes;
template <class Arrays, class ReachType, bool Constants>
inline constexpr int axes_named<StencilAccess<Arrays, ReachType, Constants>> = Field<Arrays>::axes;
template <class Arrays>
inline constexpr int axes_named<GhostedAccess<Arrays>> = Field<Arrays>::axes;
template <class Inner, int Count, class Step, class Axes, bool Broadcasts>
inline constexpr int axes_named<MappedAccess<Inner, Mapping<Count, Step, Axes, Broadcasts>>> =
    Broadcasts ? 1 + most_of(Axes::of(0), Axes::of(1), Axes::of(2)) : axes_named<Inner>;

template <int N, class Inner, int Count, class Step, class Axes, bool Broadcasts>
auto declare(Call& call,
             const MappedAccess<Inner, Mapping<Count, Step, Axes, Broadcasts>>& access) {
  constexpr int own_axes = Broadcasts ? axes_named<Inner> : N;
  static_assert(Count == 0 || Count == axes_named<Inner>,
                "A mapping has one number for each axis of its array.");
  static_assert(axes_named<std::remove_cvref_t<decltype(access)>> <= N,
                "`along` names an axis that the launch does not have.");
  const auto inner = std::get<0>(declare<own_axes>(call, access.inner));
  using Operand = MappedOperand<std::remove_const_t<decltype(inner)>, own_axes, N, Step, Axes>;
  static_assert(!Broadcasts || MappedRead<Operand>,
                "An array is read `along` axes without a reach, and is not written so.");
  static_assert(least_of(Step::of(0), Step::of(1), Step::of(2)) > 0 || MappedRead<Operand> ||
                    ReadsAround<Operand>,
                "A repeated array is only read, since several positions share each cell.");
  IndexMap map;
  for (int axis = 0; axis < own_axes; ++axis) {
    const int step = Step::of(axis);
    const int over = most_of(-step, 1);
    const std::int64_t corner = access.map.corner[axis];
    if (corner < -farthest_corner || corner > farthest_corner) {
      throw UsageError('"' + call.name + "\" has a corner that is past the limit of 2^48");
    }
    map[axis] = {Axes::of(axis), most_of(step, 1), over, corner * over};
  }
  for (int axis = N; axis < 3 && own_axes == N; ++axis) map[axis].from = axis;
  for (auto k = static_cast<std::size_t>(inner.first); k < call.arrays.size(); ++k) {
    call.arrays[k].map = map;
  }
  return std::make_tuple(Operand{inner, {}, access.map.corner});
}

template <int N>
std::tuple<PositionOperand<N>> declare(Call& /*call*/, const PositionAccess& /*access*/) {
  return {};
}

template <int N, class T>
std::tuple<TableOperand<T>> declare(Call& call, const TableAccess<T>& access) {
  const auto bytes = std::as_bytes(access.values);
  call.tables.emplace_back(bytes.begin(), bytes.end());
  return {{{}, nullptr, access.values.size(), static_cast<int>(call.tables.size()) - 1}};
}

template <int N>
std::tuple<> declare(Call& call, const Operations& operations) {
  call.operations = operations.per_cell;
  return {};
}

template <int N>
std::tuple<> declare(Call& call, const Box<N>& box) {
  call.box = with_axes<3>(box);
  return {};
}

}  // namespace spillway::detail
