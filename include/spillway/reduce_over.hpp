#pragma once

// Reductions along some axes. The result is an array with the other axes. Its cells have the types
// and the bits that `sum`, `min` and `max` give for the same values. Each takes an array, or else
// `(name, over<...>, [box,] reads..., kernel)` and reduces what the kernel returns.

#include <string_view>
#include <utility>

#include "spillway/reduce.hpp"

namespace spillway {
namespace detail {

/// It has a bit for each axis.
template <unsigned Bits>
struct Over {};

inline namespace SPILLWAY_COMPILED_AS {

template <template <class> class ReducerOf, unsigned Bits, class... Arguments>
auto reduce_over(std::string_view name, const Arguments&... arguments) {
  constexpr int axes = axes_of<Arguments...>();
  static_assert(Bits < (1U << axes) - 1,
                "over names some of the arrays' axes. To reduce them all, leave it out.");
  static_assert(!(is_output<Arguments> || ...), "A reduction over axes only reads.");
  using Value = ReducedType<Arguments...>;
  static_assert(std::is_arithmetic_v<Value>, "A reduction over axes takes one number a cell.");
  using Reducer = typename ReducerFor<ReducerOf, Value>::type;
  using Result = PartialResult<Reducer>;
  Call call;
  call.name = name;
  const auto operands = declare_all<axes>(call, arguments...);
  call.truncates = truncates<axes, decltype(kernel_of(arguments...)), decltype(operands)>;
  const auto kernel = kernel_of(arguments...);
  using Sides = KernelSides<std::remove_cvref_t<decltype(kernel)>>;
  const AxisReduction reduction = attach_reduction_over<axes, Bits, Reducer>(
      call, operands, Sides::host(kernel), Sides::device(kernel));
  return Array<Result, axes - std::popcount(Bits)>(
      record_reduction_over(std::move(call), reduction));
}

}  // namespace SPILLWAY_COMPILED_AS
}  // namespace detail

/// The axes that a reduction removes.
template <int... Axes>
inline constexpr detail::Over<detail::axis_bits<Axes...>()> over{};

inline namespace SPILLWAY_COMPILED_AS {

template <unsigned Bits, class... Arguments>
[[nodiscard]] auto sum(std::string_view name, const detail::Over<Bits>& /*axes*/,
                       const Arguments&... arguments) {
  return detail::reduce_over<detail::SumOf, Bits>(name, arguments...);
}

template <unsigned Bits, class... Arguments>
[[nodiscard]] auto min(std::string_view name, const detail::Over<Bits>& /*axes*/,
                       const Arguments&... arguments) {
  return detail::reduce_over<detail::MinOf, Bits>(name, arguments...);
}

template <unsigned Bits, class... Arguments>
[[nodiscard]] auto max(std::string_view name, const detail::Over<Bits>& /*axes*/,
                       const Arguments&... arguments) {
  return detail::reduce_over<detail::MaxOf, Bits>(name, arguments...);
}

template <class T, int N, unsigned Bits>
[[nodiscard]] auto sum(const Array<T, N>& array, detail::Over<Bits> axes) {
  return sum("sum", axes, read(array), detail::Identity{});
}

template <class T, int N, unsigned Bits>
[[nodiscard]] auto min(const Array<T, N>& array, detail::Over<Bits> axes) {
  return min("min", axes, read(array), detail::Identity{});
}

template <class T, int N, unsigned Bits>
[[nodiscard]] auto max(const Array<T, N>& array, detail::Over<Bits> axes) {
  return max("max", axes, read(array), detail::Identity{});
}

}  // namespace SPILLWAY_COMPILED_AS
}  // namespace spillway
