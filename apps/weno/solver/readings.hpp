#pragma once

// Reductions over the flow. They are exact, so their bits do not depend on ranks or tiles.

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>

#include "spillway/future.hpp"
#include "weno/case/case.hpp"
#include "weno/solver/fields.hpp"

namespace spillway::weno {

/// The sums over all cells of density, total energy, kinetic energy and enstrophy.
using Totals = std::array<double, 4>;

template <class T, int N>
[[nodiscard]] Future<Totals> totals_of(const Fields<T, N>& q, const Grid& grid);

/// The limit on the time step, the first broken cell and the highest Mach number, as words whose
/// largest values over the cells tell them.
struct Health {
  using Words = std::array<std::uint64_t, 2>;
  static constexpr std::uint64_t broken = std::uint64_t{1} << 63U;
  static constexpr std::uint64_t beyond = std::uint64_t{1} << 62U;
  std::uint64_t key;  ///< The bits of the rate, or else the complement of a broken cell's number.
  std::uint64_t mach_squared;

  explicit Health(const Words& words) : key(words[0]), mach_squared(words[1]) {}

  /// The first cell whose density or pressure is not a positive number, counting along x first.
  /// If there is none, the first beside a face that gives such a state.
  [[nodiscard]] std::optional<std::int64_t> broken_cell() const {
    return key >= broken ? std::optional(static_cast<std::int64_t>(~key & ~beyond)) : std::nullopt;
  }

  [[nodiscard]] bool blames_a_face() const { return (~key & beyond) != 0; }

  /// The CFL number of a time step of 1.
  [[nodiscard]] double rate() const { return __builtin_bit_cast(double, key); }

  [[nodiscard]] double mach() const { return std::sqrt(__builtin_bit_cast(double, mach_squared)); }
};

/// What the faces and the force bring in at either of `times` limits the time step too.
template <class T, int N>
[[nodiscard]] Future<Health::Words> health_of(const Fields<T, N>& q, const Physics& physics,
                                              const std::array<double, 2>& times);

}  // namespace spillway::weno
