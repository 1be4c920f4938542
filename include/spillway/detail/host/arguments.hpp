#pragma once

// Takes apart the argument list of a launch: declarations, then the kernel.

#include <algorithm>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "spillway/detail/host/declare.hpp"

namespace spillway::detail {

template <class Argument>
inline constexpr bool is_output = false;
template <class Arrays, Mode M>
inline constexpr bool is_output<CellAccess<Arrays, M>> =
    M != Mode::read;  // NOLINT(*-c-style-cast): there is none.
template <class Inner, class Map>
inline constexpr bool is_output<MappedAccess<Inner, Map>> = is_output<Inner>;

template <class Argument>
inline constexpr bool is_mapped = false;
template <class Inner, class Map>
inline constexpr bool is_mapped<MappedAccess<Inner, Map>> = true;

template <class Argument>
inline constexpr bool is_stencil = false;
template <class Inner, class Map>
inline constexpr bool is_stencil<MappedAccess<Inner, Map>> = is_stencil<Inner>;
template <class Arrays, class ReachType, bool Constants>
inline constexpr bool is_stencil<StencilAccess<Arrays, ReachType, Constants>> = true;

template <class... Arguments>
constexpr int axes_of() {
  constexpr int axes = std::max({0, axes_named<Arguments>...});
  static_assert(axes > 0, "A launch names at least one array, with read, write or update.");
  return axes;
}

template <class... Arguments>
const auto& kernel_of(const Arguments&... arguments) {
  return std::get<sizeof...(Arguments) - 1>(std::tie(arguments...));
}

/// A box or a shape in braces has no type, so no call can take it. Overloads that take this in its
/// place say so. Nothing else converts to it.
struct InBraces {
  struct Part {
    template <class... Values>
    Part(const Values&... /*values*/) {}  // NOLINT(google-explicit-constructor)
  };
  // NOLINTNEXTLINE(google-explicit-constructor)
  InBraces(Part /*first*/, Part /*second*/ = {}, Part /*third*/ = {}) {}
};

template <class... Arguments>
auto refuse_braces() {
  static_assert(
      ((sizeof(Arguments) == 0) || ...),
      "A box or a shape in braces needs its type: write Box<2>{{0, 0}, {4, 4}} or Shape<2>{4, 4}.");
}

/// Chosen when nothing else is.
template <int N, class Other>
std::tuple<> declare(const Call& /*call*/, const Other& /*argument*/) {
  static_assert(sizeof(Other) == 0,
                "Between its name and its kernel a launch takes only accesses, such as read(u), "
                "and a box with its arrays' axes. Capture other values in the kernel.");
  return {};
}

template <int N, class Tuple, std::size_t... I>
auto declare_each(Call& call, const Tuple& arguments, std::index_sequence<I...> /*indices*/) {
  // Braces, because they evaluate from left to right.
  const std::tuple<decltype(declare<N>(call, std::get<I>(arguments)))...> parts{
      declare<N>(call, std::get<I>(arguments))...};
  return std::tuple_cat(std::get<I>(parts)...);
}

/// Declares all the arguments but the last, and returns their operands.
template <int N, class... Arguments>
auto declare_all(Call& call, const Arguments&... arguments) {
  call.axes = N;
  return declare_each<N>(call, std::tie(arguments...),
                         std::make_index_sequence<sizeof...(Arguments) - 1>());
}

}  // namespace spillway::detail
