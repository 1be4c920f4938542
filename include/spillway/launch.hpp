#pragma once

// A kernel for each cell. Launches are recorded and run later, perhaps more than once for a cell,
// so a kernel captures by value and has no side effects.

#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "spillway/access.hpp"
#include "spillway/array.hpp"
#include "spillway/detail/host/arguments.hpp"
#include "spillway/detail/host/loops.hpp"
#include "spillway/detail/host/signature.hpp"
#include "spillway/mapping.hpp"

namespace spillway {
namespace detail {

/// Turns a kernel that returns a value into one that assigns its first argument.
template <class Kernel>
struct Assigning {
  Kernel kernel;

  SPILLWAY_ANY_CALLEE
  template <class T, class... Arguments>
  SPILLWAY_HOST_DEVICE void operator()(T& result, const Arguments&... arguments) const {
    result = kernel(arguments...);
  }
};

template <class Kernel>
Assigning<Kernel> assigning(const Kernel& kernel) {
  return {kernel};
}

// One program may hold several forms of what follows, as from its .cu and its .cpp files.
inline namespace SPILLWAY_COMPILED_AS {

template <int N, class Operands, class Host, class Device>
void record_cells(Call call, const Operands& operands, const Host& host, const Device& device) {
  attach_cells<N>(call, operands, host, device);
  record(std::move(call));
}

template <class T, int N, class Operands, class Kernel>
void record_assignment(Call call, Array<T, N>& result, const Operands& operands,
                       const Kernel& kernel) {
  const auto all = std::tuple_cat(declare<N>(call, write(result)), operands);
  record_cells<N>(std::move(call), all, assigning(KernelSides<Kernel>::host(kernel)),
                  assigning(KernelSides<Kernel>::device(kernel)));
}

template <int N, class... Arguments>
auto record_map(std::string_view name, const Shape<N>* shape, const Arguments&... arguments) {
  static_assert(!(is_output<Arguments> || ...), "map only reads; for_each writes and updates.");
  static_assert(!(std::is_same_v<Arguments, Box<N>> || ...),
                "map makes a whole array; for_each runs over a box.");
  Call call;
  call.name = name;
  const auto operands = declare_all<N>(call, arguments...);
  const auto& kernel = kernel_of(arguments...);
  using T = ResultOf<N, decltype(kernel), decltype(operands)>;
  static_assert(!std::is_void_v<T>, "The kernel of a map returns the new value of its cell.");
  call.truncates = truncates<N, decltype(kernel), decltype(operands)>;
  Array<T, N> result(
      make_result(call, shape ? std::optional(with_axes<3>(*shape, 1)) : std::nullopt, sizeof(T)));
  record_assignment(std::move(call), result, operands, kernel);
  return result;
}

}  // namespace SPILLWAY_COMPILED_AS
}  // namespace detail

inline namespace SPILLWAY_COMPILED_AS {

/// A new array whose cell `i` is `kernel(i)`, for an `Index<N> i`.
template <int N, class Kernel>
[[nodiscard]] auto generate(std::string_view name, Runtime& runtime, const Shape<N>& shape,
                            const Layout& layout, const Kernel& kernel) {
  const std::tuple<detail::PositionOperand<N>> operands;
  Array<detail::ResultOf<N, Kernel, decltype(operands)>, N> result(runtime, shape, layout);
  detail::Call call;
  call.name = name;
  detail::record_assignment(std::move(call), result, operands, kernel);
  return result;
}

template <int N, class Kernel>
[[nodiscard]] auto generate(std::string_view name, Runtime& runtime, const Shape<N>& shape,
                            const Kernel& kernel) {
  return generate(name, runtime, shape, Layout{}, kernel);
}

/// `map(name, reads..., kernel)`: a new array of what the kernel returns, shaped as the first read
/// that has no mapping. If all have one, it has as many cells as they provide.
template <class... Arguments>
[[nodiscard]] auto map(std::string_view name, const Arguments&... arguments) {
  return detail::record_map<detail::axes_of<Arguments...>()>(name, nullptr, arguments...);
}

/// The same with a shape of its own, as for the faces between cells.
template <int N, class... Arguments>
[[nodiscard]] auto map(std::string_view name, const Shape<N>& shape,
                       const Arguments&... arguments) {
  return detail::record_map<N>(name, &shape, arguments...);
}

/// `for_each(name, [box,] accesses..., kernel)`: runs the kernel on each cell of the box, or else
/// of the first array that it writes or updates. If those have mappings, it runs where `map` would.
template <class... Arguments>
void for_each(std::string_view name, const Arguments&... arguments) {
  static_assert((detail::is_output<Arguments> || ...), "for_each needs a write or an update.");
  constexpr int axes = detail::axes_of<Arguments...>();
  detail::Call call;
  call.name = name;
  const auto operands = detail::declare_all<axes>(call, arguments...);
  const auto& kernel = detail::kernel_of(arguments...);
  static_assert(std::is_void_v<detail::ResultOf<axes, decltype(kernel), decltype(operands)>>,
                "The kernel of a for_each assigns its outputs and returns nothing.");
  call.truncates = detail::truncates<axes, decltype(kernel), decltype(operands)>;
  using Sides = detail::KernelSides<std::remove_cvref_t<decltype(kernel)>>;
  detail::record_cells<axes>(std::move(call), operands, Sides::host(kernel), Sides::device(kernel));
}

/// \cond
// These only turn a mistake into a sentence.
template <class... Rest>
auto generate(std::string_view /*name*/, Runtime& /*runtime*/, detail::InBraces /*braces*/,
              const Rest&... /*rest*/) {
  detail::refuse_braces<Rest...>();
}

template <class... Rest>
auto map(std::string_view /*name*/, detail::InBraces /*braces*/, const Rest&... /*rest*/) {
  detail::refuse_braces<Rest...>();
}

template <class... Rest>
auto for_each(std::string_view /*name*/, detail::InBraces /*braces*/, const Rest&... /*rest*/) {
  detail::refuse_braces<Rest...>();
}
/// \endcond

}  // namespace SPILLWAY_COMPILED_AS
}  // namespace spillway
