#pragma once

// Recurrences: running sums, recursive filters, the two halves of a tridiagonal solver.

#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "spillway/detail/host/cpu_sweep.hpp"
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

namespace detail {

/// A kernel with the state of one line as its first argument.
template <class Kernel, class State, bool Assigns>
struct WithState {
  const Kernel& kernel;
  State& state;

  SPILLWAY_ANY_CALLEE
  template <class First, class... Rest>
  SPILLWAY_HOST_DEVICE void operator()(First&& first, Rest&&... rest) const {
    if constexpr (Assigns) {
      first = kernel(state, std::forward<Rest>(rest)...);
    } else {
      kernel(state, std::forward<First>(first), std::forward<Rest>(rest)...);
    }
  }
};

template <class Kernel, class State, bool Assigns>
struct Recurrence {
  Kernel kernel;
  State initial;

  [[nodiscard]] SPILLWAY_HOST_DEVICE State start() const { return initial; }
  [[nodiscard]] SPILLWAY_HOST_DEVICE WithState<Kernel, State, Assigns> with(State& state) const {
    return {kernel, state};
  }
};

template <bool Assigns, class Kernel, class State>
Recurrence<Kernel, State, Assigns> recurrence(const Kernel& kernel, const State& start) {
  return {kernel, start};
}

inline namespace SPILLWAY_COMPILED_AS {

template <int N, bool Assigns, int Axis, bool Backward, class State, class Operands, class Kernel>
void record_sweep(Call call, const Course<Axis, Backward, State>& course, const Operands& operands,
                  const Kernel& kernel) {
  describe_loops<N, Operands>(call);
  call.whole_axes = 1U << Axis;
  call.run = [=](const Piece& piece, const Processor& processor) {
    with_bound(operands, piece, [&](const auto&... bound) {
#if SPILLWAY_CUDA_SOURCE
      if (processor.threads == nullptr) {
        return cuda::sweep_cells<N, Axis, Backward>(
            piece, processor,
            recurrence<Assigns>(KernelSides<Kernel>::device(kernel), course.start), bound...);
      }
#endif
      cpu::sweep_cells<N, Axis, Backward>(
          piece, *processor.threads,
          recurrence<Assigns>(KernelSides<Kernel>::host(kernel), course.start), bound...);
    });
  };
  record(std::move(call));
}

}  // namespace SPILLWAY_COMPILED_AS
}  // namespace detail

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
