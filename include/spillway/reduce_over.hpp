#pragma once

// Reductions along some axes. The result is an array with the other axes. Its cells have the types
// and the bits that `sum`, `min` and `max` give for the same values. Each takes an array, or else
// `(name, over<...>, [box,] reads..., kernel)` and reduces what the kernel returns.

#include <cstring>
#include <string_view>
#include <utility>

#include "spillway/reduce.hpp"

#if SPILLWAY_CUDA_SOURCE
#include "spillway/detail/kernel/axis_reduce.hpp"
#endif

namespace spillway {
namespace detail {

/// It has a bit for each axis.
template <unsigned Bits>
struct Over {};

/// How one cell of a result comes from its accumulators.
struct AxisReduction {
  unsigned axes = 0;
  std::size_t words = 0;
  std::size_t cell_bytes = 0;
  void (*finish)(const Word* words, std::byte* cell) = nullptr;
};

/// `call` gets one more array when it runs: the result, or else its accumulators.
Handle record_reduction_over(Call call, const AxisReduction& reduction);

template <class Reducer>
void finish_cell(const Word* words, std::byte* cell) {
  const auto result = Reducer::result({words, Reducer::words()});
  std::memcpy(cell, &result, sizeof(result));
}

template <int N, unsigned Bits, class Result>
AxisResults<Result> results_of(const Piece& piece) {
  const Located& last = piece.arrays.back();
  AxisResults<Result> results{piece.accumulates ? nullptr : reinterpret_cast<Result*>(last.data),
                              piece.accumulates ? reinterpret_cast<Word*>(last.data) : nullptr,
                              {}};
  for (int axis = 0, own = 0; axis < N; ++axis) {
    if (((Bits >> axis) & 1U) == 0) results.stride[axis] = last.geometry.stride[own++];
  }
  return results;
}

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
  call.combine = Reducer::combine;
  call.runs_on_gpu = SPILLWAY_CUDA_SOURCE;
  const auto operands = declare_all<axes>(call, arguments...);
  call.truncates = truncates<axes, decltype(kernel_of(arguments...)), decltype(operands)>;
  const auto kernel = kernel_of(arguments...);
  using Sides = KernelSides<std::remove_cvref_t<decltype(kernel)>>;
  call.run = [=](const Piece& piece, const Processor& processor) {
    const auto results = results_of<axes, Bits, Result>(piece);
    with_bound(operands, piece, [&](const auto&... bound) {
#if SPILLWAY_CUDA_SOURCE
      if (processor.threads == nullptr) {
        return cuda::launch_cells(cuda::AxisReduce<axes, Bits, Reducer>(piece.geometry, results,
                                                                        processor.multiprocessors),
                                  processor, Sides::device(kernel), bound...);
      }
#endif
      cpu::reduce_over<axes, Bits, Reducer>(piece, *processor.threads, results, Sides::host(kernel),
                                            bound...);
    });
  };
  return Array<Result, axes - std::popcount(Bits)>(record_reduction_over(
      std::move(call), {Bits, Reducer::words(), sizeof(Result), &finish_cell<Reducer>}));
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
