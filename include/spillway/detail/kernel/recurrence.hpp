#pragma once

// A sweep's kernel, as the loops of both devices call it.

#include "spillway/detail/kernel/std.hpp"
#include "spillway/kernel.hpp"

namespace spillway::detail {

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

}  // namespace spillway::detail
