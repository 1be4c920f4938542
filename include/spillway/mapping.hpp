#pragma once

// Accesses to arrays of other shapes than the launch. A mapping after the array says which of its
// cells belongs to each position: `read(fine, every<2>, box<1>, clamp)`.

#include <algorithm>
#include <concepts>

#include "spillway/access.hpp"
#include "spillway/detail/kernel/mapped.hpp"

namespace spillway {

/// The largest number in `every` and `repeated`.
inline constexpr int max_step = 4096;

namespace detail {

/// It suits arrays of `Count` axes, or of any number if that is 0. Unless it `Broadcasts`, they are
/// the launch's.
template <int Count, class Step, class Axes = Followed<>, bool Broadcasts = false>
struct Mapping {
  Index3 corner{};

  /// The same, with the cell `first` at position 0.
  template <int N>
  [[nodiscard]] constexpr Mapping<N, Step, Axes, Broadcasts> at(const Index<N>& first) const {
    static_assert(Count == 0 || Count == N, "A corner has one number for each axis of its array.");
    return {with_axes<3>(first, 0)};
  }

  template <std::integral... Coordinates>
  [[nodiscard]] constexpr auto at(Coordinates... first) const {
    return at(Index<sizeof...(Coordinates)>(first...));
  }
};

template <int Sign, int... Numbers>
constexpr auto stepping() {
  static_assert(sizeof...(Numbers) >= 1 && sizeof...(Numbers) <= 3 &&
                    ((Numbers >= 1 && Numbers <= max_step) && ...),
                "A step is from 1 to 4096. Give one for all axes, or one for each.");
  constexpr int count = sizeof...(Numbers) > 1 ? sizeof...(Numbers) : 0;
  return Mapping<count, Steps<(Numbers > 1 ? Sign * Numbers : 1)...>>{};
}

/// A bit for each of `Axes`.
template <int... Axes>
constexpr unsigned axis_bits() {
  static_assert(sizeof...(Axes) > 0 && ((Axes >= 0 && Axes < 3) && ...) &&
                    ((1U << Axes) + ...) == ((1U << Axes) | ...),
                "Axes are 0, 1 and 2, and a list names each at most once.");
  return ((1U << Axes) | ...);
}

template <int... Axes>
constexpr auto following() {
  static_assert(axis_bits<Axes...>() != 0);
  return Mapping<sizeof...(Axes), Steps<1>, Steps<Axes...>, true>{};
}

template <class Inner, class Map>
struct MappedAccess {
  Inner inner;
  Map map;
};

template <class Map>
inline constexpr bool is_mapping = false;
template <int Count, class Step, class Axes, bool Broadcasts>
inline constexpr bool is_mapping<Mapping<Count, Step, Axes, Broadcasts>> = true;

template <class Map>
concept AnyMapping = is_mapping<Map>;

}  // namespace detail

/// Position `p` has the cell `Step * p`. Give one step for all axes, or one for each.
/// `every<2>.at(1, 1)` starts from another cell, as do `repeated` and `along`.
template <int... Step>
inline constexpr auto every = detail::stepping<1, Step...>();

/// Position `p` has the cell `p / Times`, rounded down. Such an array is only read.
template <int... Times>
inline constexpr auto repeated = detail::stepping<-1, Times...>();

/// The array's axes follow these axes of the launch, and it is the same along all others:
/// `read(flat, along<1, 2>)` gives position `(i, j, k)` the cell `(j, k)`. It is only read.
template <int... Axes>
inline constexpr auto along = detail::following<Axes...>();

/// Position `p` has the cell `corner + p`.
template <int N>
[[nodiscard]] constexpr auto at(const Index<N>& corner) {
  return every<1>.at(corner);
}

template <std::integral... Coordinates>
[[nodiscard]] constexpr auto at(Coordinates... corner) {
  return every<1>.at(corner...);
}

/// Each position's cell must be inside the array.
template <class Arrays, detail::AnyMapping Map>
auto read(const Arrays& arrays, Map map) {
  return detail::MappedAccess<decltype(read(arrays)), Map>{read(arrays), map};
}

/// The offsets count cells of the array, from the position's own. That may lie beyond a face, so
/// `read(a, at(-3, -3), star<0>, mirror)` pads.
template <class Arrays, detail::AnyMapping Map, class ReachType, class EdgeRules>
auto read(const Arrays& arrays, Map map, ReachType reach, const EdgeRules& edges) {
  const auto around = read(arrays, reach, edges);
  return detail::MappedAccess<std::remove_const_t<decltype(around)>, Map>{around, map};
}

template <class Arrays, detail::AnyMapping Map>
auto write(Arrays& arrays, Map map) {
  return detail::MappedAccess<decltype(write(arrays)), Map>{write(arrays), map};
}

template <class Arrays, detail::AnyMapping Map>
auto update(Arrays& arrays, Map map) {
  return detail::MappedAccess<decltype(update(arrays)), Map>{update(arrays), map};
}

}  // namespace spillway
