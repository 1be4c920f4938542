#pragma once

// Recurrences: running sums, recursive filters, the two halves of a tridiagonal solver.

#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "spillway/detail/kernel/recurrence.hpp"
#include "spillway/launch.hpp"

namespace spillway {

/// The axis and direction of a sweep, and the state that each of its lines starts with.
template <int Axis, bool Backward, class State>
struct Course {
  static_assert(std::is_trivially_copyable_v<State>,
                "The state of a sweep is moved as bytes, so it must be trivially copyable.");
  State start;
};

/// Along `Axis` from the lowest cell to the highest.
template <int Axis, class State>
Course<Axis, false, State> forward(const State& start) {
  return {start};
}

template <int Axis, class State>
Course<Axis, true, State> backward(const State& start) {
  return {start};
}

namespace detail::inline SPILLWAY_COMPILED_AS {

template <int N, bool Assigns, int Axis, bool Backward, class State, class Operands, class Kernel>
void record_sweep(Call call, const Course<Axis, Backward, State>& course, const Operands& operands,
                  const Kernel& kernel) {
  using Sides = KernelSides<Kernel>;
  attach_sweep<N, Axis, Backward>(call, operands,
                                  recurrence<Assigns>(Sides::host(kernel), course.start),
                                  recurrence<Assigns>(Sides::device(kernel), course.start));
  record(std::move(call));
}

}  // namespace detail::inline SPILLWAY_COMPILED_AS

inline namespace SPILLWAY_COMPILED_AS {

/// `sweep(name, forward<1>(start), [box,] accesses..., kernel)` visits the cells of each line in
/// order. The kernel gets the line's state by reference, then the arguments of a `for_each`. If it
/// only reads, it returns the cell of a new array, as for `map`.
/// If the axis is cut between ranks, the arrays move to a layout that keeps it whole, and back.
template <int Axis, bool Backward, class State, class... Arguments>
auto sweep(std::string_view name, const Course<Axis, Backward, State>& course,
           const Arguments&... arguments) {
  constexpr int axes = detail::axes_of<Arguments...>();
  static_assert(Axis >= 0 && Axis < axes, "A sweep runs along an axis that its arrays have.");
  static_assert(!((detail::is_mapped<Arguments> && detail::is_output<Arguments>) || ...),
                "A sweep writes no array through a mapping. Give it a box.");
  static_assert(!(detail::is_stencil<Arguments> || ...),
                "A sweep reads no neighbours. Keep the earlier cells in its state.");
  detail::Call call;
  call.name = name;
  const auto operands = detail::declare_all<axes>(call, arguments...);
  const auto& kernel = detail::kernel_of(arguments...);
  using T = detail::ResultOf<axes, decltype(kernel), decltype(operands), State&>;
  call.truncates = detail::truncates<axes, decltype(kernel), decltype(operands), State&>;
  if constexpr ((detail::is_output<Arguments> || ...)) {
    static_assert(std::is_void_v<T>, "A kernel with outputs assigns them and returns nothing.");
    detail::record_sweep<axes, false>(std::move(call), course, operands, kernel);
  } else {
    static_assert(!std::is_void_v<T>, "A sweep that only reads returns the cell of a new array.");
    static_assert(!(std::is_same_v<Arguments, Box<axes>> || ...),
                  "A sweep over a box needs a write or an update.");
    Array<T, axes> result(detail::make_result(call, {}, sizeof(T)));
    const auto all = std::tuple_cat(detail::declare<axes>(call, write(result)), operands);
    detail::record_sweep<axes, true>(std::move(call), course, all, kernel);
    return result;
  }
}

/// \cond
// These only turn a mistake into a sentence.
template <int Axis, bool Backward, class State, class... Rest>
auto sweep(std::string_view /*name*/, const Course<Axis, Backward, State>& /*course*/,
           detail::InBraces /*braces*/, const Rest&... /*rest*/) {
  detail::refuse_braces<Rest...>();
}
/// \endcond

}  // namespace SPILLWAY_COMPILED_AS
}  // namespace spillway
