#pragma once

// What the operands of a launch say about running it several times in one kernel. A step writes
// one array, the state, which the next step reads as a stencil. All its other arrays are
// coefficients, which no step changes. Nothing here needs CUDA, so both devices fuse alike.

#include "spillway/detail/kernel/operands.hpp"
#include "spillway/detail/kernel/step_form.hpp"

namespace spillway::detail {

/// A wider stencil would recompute so much of each tile that fusing gains nothing.
inline constexpr int most_fused_reach = 2;

template <class Operand>
concept Stores = Operand::stores;

template <class Operand, class T>
concept StencilOf =
    StencilRead<Operand> && Operand::count == 1 && std::is_same_v<typename Operand::Value, T>;

/// The place of the first that is true, or else their number.
template <bool... Values>
inline constexpr int first_true = [] {
  const bool values[] = {Values..., true};
  int at = 0;
  while (!values[at]) ++at;
  return at;
}();

struct Offsets {
  int plane;
  int row;
  int column;
};

/// What a kernel means by the offsets that it gives for an array of `Axes` axes.
template <int Axes>
SPILLWAY_HOST_DEVICE constexpr Offsets offsets_of(int d0, int d1, int d2) {
  if constexpr (Axes == 1) return {0, 0, d0};
  return Axes == 2 ? Offsets{d0, 0, d1} : Offsets{d0, d1, d2};
}

/// How far an operand reads to either side along planes, rows or columns.
template <class Operand>
SPILLWAY_HOST_DEVICE constexpr int radius_of(int axis) {
  if constexpr (StencilRead<Operand>) {
    const int own = array_axis(Operand::axes, axis);
    if (own >= 0) return most_of(Operand::below(own), Operand::above(own));
  }
  return 0;
}

/// Of all the planes that a stencil reads for one cell.
template <class Operand>
inline constexpr int read_bytes =
    StencilRead<Operand> ? Operand::bytes * (2 * radius_of<Operand>(0) + 1) : 0;

template <class... Operands>
struct Step {
  static constexpr bool repeats = false;
};

template <class... Operands>
  requires((int{Stores<Operands>} + ...) == 1 && (StencilRead<Operands> || ...))
struct Step<Operands...> {
  template <int I>
  using At = std::tuple_element_t<I % sizeof...(Operands), std::tuple<Operands...>>;

  using Indices = std::index_sequence_for<Operands...>;

  static constexpr int output = first_true<Stores<Operands>...>;
  using Value = typename At<output>::Value;

  /// The first stencil that could be the output of the step before.
  static constexpr int state = first_true<StencilOf<Operands, Value>...>;
  using State = At<state>;
  static constexpr int axes = axes_of_stencil<State>;

  /// The output is an update of the state before last, as in a wave equation.
  static constexpr bool two_levels = At<output>::loads;

  /// No coefficient is read with a reach.
  static constexpr bool plain_coefficients = (int{StencilRead<Operands>} + ...) == 1;

  template <int Axis>
  static constexpr int radius = radius_of<State>(Axis);

  template <class Operand>
  static constexpr bool suits =
      is_position<Operand> ||
      (std::has_single_bit(Operand::cell_bytes) && Operand::cell_bytes <= 16 &&
       radius_of<Operand>(0) <= radius<0> && radius_of<Operand>(1) <= radius<1> &&
       radius_of<Operand>(2) <= radius<2>);

  static constexpr bool repeats =
      StencilOf<State, Value> && std::is_same_v<typename At<output>::Values, Value> &&
      most_of(radius<0>, radius<1>, radius<2>) <= most_fused_reach && (suits<Operands> && ...);

  /// Without the places of the arrays, which are known when the launch is recorded.
  static constexpr StepForm form() {
    return {.axes = axes,
            .two_levels = two_levels,
            .corners = State::corners,
            .radius = {radius<0>, radius<1>, radius<2>},
            .cell_bytes = sizeof(Value),
            .coefficient_bytes = (Operands::bytes + ...) - 2 * sizeof(Value),
            .reach_bytes = (read_bytes<Operands> + ...) - read_bytes<State>};
  }

  static StepForm form(const Operands&... operands) {
    StepForm form = Step::form();
    int at = 0;
    const auto note = [&]<class Operand>(const Operand& operand) {
      if constexpr (Stores<Operand>) form.output = operand.first;
      if constexpr (StencilRead<Operand>) {
        (at == state ? form.state : form.stencil_coefficient) = operand.first;
      }
      ++at;
    };
    (note(operands), ...);
    return form;
  }
};

}  // namespace spillway::detail
