#pragma once

// Checks a kernel against its launch, so that misuse fails with a sentence.

#include <concepts>
#include <cstddef>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "spillway/detail/host/cpu_loop.hpp"

namespace spillway::detail {

/// C++ cannot ask whether a type is a lambda's, but nvcc says so in the type's name.
template <class Kernel>
constexpr bool is_host_lambda() {
#ifdef __NVCC__
  return std::string_view(__PRETTY_FUNCTION__).find("Kernel = lambda ") != std::string_view::npos &&
         !__nv_is_extended_host_device_lambda_closure_type(Kernel);
#else
  return false;
#endif
}

template <class Argument>
inline constexpr bool is_assignable_argument =
    std::is_lvalue_reference_v<Argument> && !std::is_const_v<std::remove_reference_t<Argument>>;

/// Converts to integers alone.
struct AnyInteger {
  template <std::integral T>
  operator T() const;  // NOLINT(google-explicit-constructor)
};

/// True if the kernel takes argument `At`, a floating-point number, as an integer. An `auto`
/// parameter cannot be deduced from braces, so no kernel is compiled for a type that it never gets.
template <class Kernel, std::size_t At, class Arguments, std::size_t... Before,
          std::size_t... After>
constexpr bool takes_as_integer(std::index_sequence<Before...> /*before*/,
                                std::index_sequence<After...> /*after*/) {
  if constexpr (std::is_floating_point_v<
                    std::remove_cvref_t<std::tuple_element_t<At, Arguments>>>) {
    return requires(const Kernel& kernel) {
      kernel(std::declval<std::tuple_element_t<Before, Arguments>>()..., {AnyInteger{}},
             std::declval<std::tuple_element_t<At + 1 + After, Arguments>>()...);
    };
  } else {
    return false;
  }
}

constexpr bool keeps_fractions(std::false_type /*truncates*/) { return true; }

[[deprecated("A kernel takes a floating-point cell as an integer, which drops its fraction.")]]
constexpr bool keeps_fractions(std::true_type /*truncates*/) {
  return true;
}

template <class Kernel, class Indices, class... Arguments>
struct Signature;

template <class Kernel, std::size_t... I, class... Arguments>
struct Signature<Kernel, std::index_sequence<I...>, Arguments...> {
  using Host = typename KernelSides<Kernel>::Host;

  /// What accepts a temporary in place of an output would assign a copy, and lose the result.
  template <std::size_t Output, class Argument>
  static constexpr bool is_copied() {
    if constexpr (is_assignable_argument<Argument>) {
      return std::is_invocable_v<
          const Host&,
          std::conditional_t<I == Output, std::remove_reference_t<Arguments>, Arguments>...>;
    } else {
      return false;
    }
  }

  static_assert(!is_host_lambda<Kernel>(),
                "A lambda that is a kernel must run on every device: wrap it in SPILLWAY_KERNEL.");
  static_assert(std::is_trivially_copy_constructible_v<Host> &&
                    std::is_trivially_destructible_v<Host>,
                "A kernel is copied to the device as bytes, so it captures only plain values. Pass "
                "a vector with table(), and an array with read().");
  static_assert(std::is_invocable_v<const Host&, Arguments...>,
                "A kernel takes one argument for each read, write, update, position and table of "
                "its launch, in order, after the state of a sweep. Take a read with a reach as "
                "`auto`, and other reads by value.");
  static_assert(!(is_copied<I, Arguments>() || ...),
                "A kernel takes its outputs, and the state of a sweep, as `T&` or `auto&`.");
  static constexpr bool truncates =
      (takes_as_integer<Host, I, std::tuple<Arguments...>>(
           std::make_index_sequence<I>(), std::make_index_sequence<sizeof...(I) - 1 - I>()) ||
       ...);
  // It stays a warning under -Werror. Compilers keep quiet about installed headers, so the runtime
  // warns too.
#pragma GCC diagnostic push
#pragma GCC diagnostic warning "-Wdeprecated-declarations"
  static_assert(keeps_fractions(std::bool_constant<truncates>()));
#pragma GCC diagnostic pop
  using Result = std::decay_t<std::invoke_result_t<const Host&, Arguments...>>;
};

template <int N, class Kernel, class Operands, class... State>
struct KernelResult;

template <int N, class Kernel, class... Operands, class... State>
struct KernelResult<N, Kernel, std::tuple<Operands...>, State...>
    : Signature<Kernel, std::index_sequence_for<State..., Operands...>, State...,
                cpu::ArgumentOf<Operands, N>...> {};

/// True if `Kernel` takes a floating-point cell as an integer.
template <int N, class Kernel, class Operands, class... State>
inline constexpr bool truncates = KernelResult<N, std::remove_cvref_t<Kernel>,
                                               std::remove_cvref_t<Operands>, State...>::truncates;

/// What `Kernel` returns for the tuple `Operands`.
template <int N, class Kernel, class Operands, class... State>
using ResultOf = typename KernelResult<N, std::remove_cvref_t<Kernel>,
                                       std::remove_cvref_t<Operands>, State...>::Result;

}  // namespace spillway::detail
