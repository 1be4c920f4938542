#pragma once

// Checks a kernel against its launch, so that misuse fails with a sentence.

#include <cstddef>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "spillway/detail/cpu_loop.hpp"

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
  using Result = std::decay_t<std::invoke_result_t<const Host&, Arguments...>>;
};

template <int N, class Kernel, class Operands, class... State>
struct KernelResult;

template <int N, class Kernel, class... Operands, class... State>
struct KernelResult<N, Kernel, std::tuple<Operands...>, State...>
    : Signature<Kernel, std::index_sequence_for<State..., Operands...>, State...,
                cpu::ArgumentOf<Operands, N>...> {};

/// What `Kernel` returns for the tuple `Operands`.
template <int N, class Kernel, class Operands, class... State>
using ResultOf = typename KernelResult<N, std::remove_cvref_t<Kernel>,
                                       std::remove_cvref_t<Operands>, State...>::Result;

}  // namespace spillway::detail
