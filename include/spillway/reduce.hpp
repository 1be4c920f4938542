#pragma once

// Reductions. Their bits do not depend on ranks, tiles or budgets. Each takes an array, or else
// `(name, [box,] accesses..., kernel)` and reduces what the kernel returns without storing it.
// The accesses may write and update, as those of `for_each` do.
// `sum`, `min` and `max` of a `std::array` give a `std::array`, in one sweep.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "spillway/future.hpp"
#include "spillway/launch.hpp"

namespace spillway {

inline constexpr std::size_t max_bins = std::size_t{1} << 21U;

/// Counts of the values in equal bins, and of those in none.
struct Histogram {
  std::vector<std::uint64_t> counts;
  std::uint64_t below = 0;
  std::uint64_t above = 0;
  std::uint64_t nans = 0;
  friend bool operator==(const Histogram&, const Histogram&) = default;
};

/// What `select` has found.
template <class T>
struct Selection {
  std::uint64_t count = 0;
  std::vector<T> values;  ///< In the order of `<`. Empty if `count` is more than was allowed.
};

namespace detail {

template <class T>
Selection<T> selection_of(const std::vector<Word>& words) {
  constexpr std::size_t each = Appender<T>::each;
  Selection<T> selection{words[0] / each, {}};
  selection.values.resize(words[0] < words.size() ? selection.count : 0);
  for (std::size_t i = 0; i < selection.values.size(); ++i) {
    std::memcpy(static_cast<void*>(&selection.values[i]), &words[1 + i * each], sizeof(T));
  }
  std::sort(selection.values.begin(), selection.values.end());
  return selection;
}

struct Identity {
  template <class T>
  SPILLWAY_HOST_DEVICE T operator()(const T& value) const {
    return value;
  }
};

/// The bin of a value; the three after the last are for below, above and NaN.
struct EqualBins {
  std::int64_t bins;
  double low;
  double high;
  double width;

  template <class T>
  SPILLWAY_HOST_DEVICE std::int64_t operator()(const T& cell) const {
    const auto value = static_cast<double>(cell);
    if (value < low) return bins;
    if (value > high) return bins + 1;
    if (value != value) return bins + 2;  // NOLINT(misc-redundant-expression)
    auto bin = static_cast<std::int64_t>((value - low) / width);
    if (bin >= bins) bin = bins - 1;
    // The division may round across an edge, and the edges decide.
    if (value < low + static_cast<double>(bin) * width) return bin - 1;
    return bin + 1 < bins && value >= low + static_cast<double>(bin + 1) * width ? bin + 1 : bin;
  }
};

inline void check_bins(std::size_t bins) {
  if (bins < 1 || bins > max_bins) {
    throw UsageError("a histogram has 1 to " + std::to_string(max_bins) + " bins, not " +
                     std::to_string(bins));
  }
}

template <class T>
using SumOf = std::conditional_t<std::is_floating_point_v<T>, ExactSum, IntegerSum<T>>;
template <class T>
using MinOf = Extreme<T, false>;
template <class T>
using MaxOf = Extreme<T, true>;

template <template <class> class ReducerOf, class T>
struct ReducerFor {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8,
                "sum, min and max take integers, floats and doubles, or a std::array of them.");
  using type = ReducerOf<T>;
};

template <template <class> class ReducerOf, class T, std::size_t Count>
struct ReducerFor<ReducerOf, std::array<T, Count>> {
  static_assert(Count >= 1 && Count <= 16, "One reduction has 1 to 16 results.");
  using type = Several<typename ReducerFor<ReducerOf, T>::type, Count>;
};

/// What the kernel at the end of `Arguments` returns.
template <class... Arguments>
using ReducedType =
    ResultOf<axes_of<Arguments...>(), decltype(kernel_of(std::declval<const Arguments&>()...)),
             decltype(declare_all<axes_of<Arguments...>()>(std::declval<Call&>(),
                                                           std::declval<const Arguments&>()...))>;

inline namespace SPILLWAY_COMPILED_AS {

template <class Reducer, class... Arguments>
Promise record_reduction(std::string_view name, const Reducer& reducer,
                         const Arguments&... arguments) {
  constexpr int axes = axes_of<Arguments...>();
  Call call;
  call.name = name;
  const auto operands = declare_all<axes>(call, arguments...);
  call.truncates = truncates<axes, decltype(kernel_of(arguments...)), decltype(operands)>;
  const auto kernel = kernel_of(arguments...);
  using Sides = KernelSides<std::remove_cvref_t<decltype(kernel)>>;
  attach_reduction<axes>(call, operands, reducer, Sides::host(kernel), Sides::device(kernel));
  return record(std::move(call));
}

template <template <class> class ReducerOf, class... Arguments>
auto reduce_numbers(std::string_view name, const Arguments&... arguments) {
  using Reducer = typename ReducerFor<ReducerOf, ReducedType<Arguments...>>::type;
  return Future<decltype(Reducer::result({}))>(record_reduction(name, Reducer{}, arguments...),
                                               &Reducer::result);
}

}  // namespace SPILLWAY_COMPILED_AS
}  // namespace detail

inline namespace SPILLWAY_COMPILED_AS {

/// Floats and doubles: the exact sum, rounded once to a double. It is NaN if a value is, or if both
/// infinities occur. Integers: the sum modulo 2^64, as `int64_t` or `uint64_t`.
template <class... Arguments>
[[nodiscard]] auto sum(std::string_view name, const Arguments&... arguments) {
  return detail::reduce_numbers<detail::SumOf>(name, arguments...);
}

/// NaN if any value is. Of no cells, infinity or the type's largest value.
template <class... Arguments>
[[nodiscard]] auto min(std::string_view name, const Arguments&... arguments) {
  return detail::reduce_numbers<detail::MinOf>(name, arguments...);
}

/// NaN if any value is. Of no cells, minus infinity or the type's lowest value.
template <class... Arguments>
[[nodiscard]] auto max(std::string_view name, const Arguments&... arguments) {
  return detail::reduce_numbers<detail::MaxOf>(name, arguments...);
}

/// Counts the bin numbers that the kernel returns. Numbers outside `[0, bins)` are not counted.
template <class... Arguments>
[[nodiscard]] Future<std::vector<std::uint64_t>> histogram(std::string_view name, std::size_t bins,
                                                           const Arguments&... arguments) {
  static_assert(std::is_integral_v<detail::ReducedType<Arguments...>>,
                "The kernel of a histogram returns the number of a bin.");
  detail::check_bins(bins);
  return {detail::record_reduction(name, detail::Counter{{}, bins}, arguments...),
          [](const auto& words) { return std::vector<std::uint64_t>(words.begin(), words.end()); }};
}

/// Lists the values that the kernel chooses; it returns a `Choice`. Room for `most` of them, up to
/// 64 MiB, comes out of the device budget. Values that `<` does not tell apart come in any order.
template <class... Arguments>
[[nodiscard]] auto select(std::string_view name, std::size_t most, const Arguments&... arguments) {
  using T = decltype(detail::ReducedType<Arguments...>::value);
  static_assert(std::is_trivially_copyable_v<T>, "select lists trivially copyable values.");
  if (most > 64 * MiB / sizeof(detail::Word) / detail::Appender<T>::each) {
    throw UsageError('"' + std::string(name) + "\" selects more than the limit of 64 MiB");
  }
  return Future<Selection<T>>(
      detail::record_reduction(name, detail::Appender<T>{{}, most}, arguments...),
      &detail::selection_of<T>);
}

template <class T, int N>
[[nodiscard]] auto sum(const Array<T, N>& array) {
  return sum("sum", read(array), detail::Identity{});
}

template <class T, int N>
[[nodiscard]] auto min(const Array<T, N>& array) {
  return min("min", read(array), detail::Identity{});
}

template <class T, int N>
[[nodiscard]] auto max(const Array<T, N>& array) {
  return max("max", read(array), detail::Identity{});
}

/// Equal bins from `low` to `high`, as in numpy: each holds its lower edge, and the last both.
template <class T, int N>
[[nodiscard]] Future<Histogram> histogram(const Array<T, N>& array, std::size_t bins, double low,
                                          double high) {
  detail::check_bins(bins);
  const double width = (high - low) / static_cast<double>(bins);
  if (!std::isfinite(width) || width <= 0) {
    throw UsageError("a histogram needs a finite range whose low end is below its high end");
  }
  const detail::EqualBins kernel{static_cast<std::int64_t>(bins), low, high, width};
  return {detail::record_reduction("histogram", detail::Counter{{}, bins + 3}, read(array), kernel),
          [bins](const std::vector<detail::Word>& words) {
            return Histogram{
                {words.begin(), words.end() - 3}, words[bins], words[bins + 1], words[bins + 2]};
          }};
}

/// \cond
// These only turn a mistake into a sentence.
template <class... Rest>
auto sum(std::string_view /*name*/, detail::InBraces /*braces*/, const Rest&... /*rest*/) {
  detail::refuse_braces<Rest...>();
}

template <class... Rest>
auto min(std::string_view /*name*/, detail::InBraces /*braces*/, const Rest&... /*rest*/) {
  detail::refuse_braces<Rest...>();
}

template <class... Rest>
auto max(std::string_view /*name*/, detail::InBraces /*braces*/, const Rest&... /*rest*/) {
  detail::refuse_braces<Rest...>();
}

template <class... Rest>
auto histogram(std::string_view /*name*/, std::size_t /*count*/, detail::InBraces /*braces*/,
               const Rest&... /*rest*/) {
  detail::refuse_braces<Rest...>();
}

template <class... Rest>
auto select(std::string_view /*name*/, std::size_t /*count*/, detail::InBraces /*braces*/,
            const Rest&... /*rest*/) {
  detail::refuse_braces<Rest...>();
}
/// \endcond

}  // namespace SPILLWAY_COMPILED_AS

/// The values at `cells`, which are the same on every rank.
template <class T, int N>
[[nodiscard]] Future<std::vector<T>> sample(const Array<T, N>& array,
                                            const std::vector<Index<N>>& cells) {
  std::vector<detail::Index3> padded;
  padded.reserve(cells.size());
  for (const Index<N>& cell : cells) padded.push_back(detail::with_axes<3>(cell, 0));
  return {detail::record_sample(array.handle(), padded),
          [count = cells.size()](const std::vector<detail::Word>& words) {
            constexpr std::size_t each = (sizeof(T) - 1) / sizeof(detail::Word) + 1;
            std::vector<T> values;
            values.reserve(count);
            for (std::size_t i = 0; i < count; ++i) {
              T value;
              std::memcpy(static_cast<void*>(&value), &words[i * each], sizeof(T));
              values.push_back(value);
            }
            return values;
          }};
}

}  // namespace spillway
