#pragma once

// All that is read off a state between two steps, in one trip through memory: its health, the sums
// of the history, and the sensor's marks. The bits do not depend on ranks or tiles.

#include <array>
#include <cstring>
#include <limits>

#include "spillway/exact_sum.hpp"
#include "weno/numerics/sensor.hpp"
#include "weno/numerics/slopes.hpp"
#include "weno/numerics/viscous.hpp"

namespace spillway::weno {

/// Of mass, energy, kinetic energy, enstrophy and mass flow.
using Totals = ExactSums<5>;
using Word = Totals::Word;

/// Makes a word that threads share at least `value`.
WENO_INLINE void raise_to(Word& word, Word value) {
#ifdef __CUDA_ARCH__
  if (value > __ldcg(&word)) atomicMax(&word, value);
#else
  for (Word seen = __atomic_load_n(&word, __ATOMIC_RELAXED);
       value > seen && !__atomic_compare_exchange_n(&word, &seen, value, true, __ATOMIC_RELAXED,
                                                    __ATOMIC_RELAXED);) {
  }
#endif
}

/// The limit on the time step, the first broken cell and the highest Mach number, as words whose
/// largest values over the cells tell them.
struct Health {
  static constexpr Word broken = Word{1} << 63U;
  static constexpr Word beyond = Word{1} << 62U;  ///< The fault is in a face's values,
  static constexpr Word body = Word{1} << 61U;    ///< or with this too, in a body's.
  Word key = 0;  ///< The bits of the rate, or else the complement of a broken cell's number.
  Word mach_squared = 0;

  WENO_INLINE static Word bits_of(double number) {
    Word bits = 0;
    std::memcpy(&bits, &number, sizeof(bits));
    return bits;
  }

  WENO_INLINE static Word number_of(const Cell& cell, const Grid& grid) {
    return cell[0] + grid.cells[0] * (cell[1] + grid.cells[1] * cell[2]);
  }

  WENO_INLINE void join(const Health& other) {
    key = larger(key, other.key);
    mach_squared = larger(mach_squared, other.mach_squared);
  }

  /// The same into two words that threads share.
  WENO_INLINE void publish(Word* words) const {
    raise_to(words[0], key);
    raise_to(words[1], mach_squared);
  }
};

/// The CFL number of a time step of 1.
template <class T>
struct Pace {
  T gamma;
  Viscosity<T> law;
  T diffusion;  ///< The rate for a kinematic viscosity of 1, in a cell of width 1.

  /// The density, the velocity, and last the internal energy of a volume. Exchanging x and y
  /// changes no bit of that.
  WENO_INLINE static State<T> fields_of(const State<T>& q) {
    const T volume = reciprocal(q[mass]);
    const T v[3] = {q[1] * volume, q[2] * volume, q[3] * volume};
    return {q[mass], v[0], v[1], v[2],
            fma(T(-0.5), fma(v[2], q[3], v[0] * q[1] + v[1] * q[2]), q[energy])};
  }

  /// Zero for a broken state. `per_width` is 0 on an axis that the flow lacks.
  WENO_INLINE T operator()(const State<T>& fields, const std::array<T, 3>& per_width,
                           T& sound) const {
    const T volume = reciprocal(fields[mass]);
    const T e = fields[4] * volume;
    sound = root(gamma * (gamma - 1) * e);
    const T spread = diffusion * law.at(e) * volume;
    T rate = 0;
    WENO_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      rate += fma(spread, per_width[axis], abs(fields[1 + axis]) + sound) * per_width[axis];
    return fields[mass] > 0 && e > 0 && rate <= std::numeric_limits<T>::max() ? rate : 0;
  }
};

/// What one thread has gathered.
struct Tally {
  Totals totals;
  Health health;
};

/// What a survey is compiled for. The middle two are for three axes.
enum class Surveyed : std::uint8_t { health, totals, all, any };

template <class T>
struct Survey {
  Block<T> block;
  Grid grid;     ///< Its stations are not used.
  Extent owned;  ///< The cells that count.
  std::array<T, 3> per_mean_width;
  Pace<T> pace;
  bool adds_up;  ///< This needs neighbours two cells deep.
  int flow_axis;
  bool senses;  ///< So does this, and the ghosts of the faces.
  Sensor<T> sensor;
  /// The two cells before an open face are rough in any case, since only an upwind flux takes from
  /// a ghost just the waves that enter. These are the others, from the grid's corner.
  Extent inner;
  std::uint8_t* rough;  ///< Null if there are no marks.
  Word* sums;
  Word* health;

  [[nodiscard]] WENO_INLINE int reach() const { return adds_up || senses ? 2 : 0; }

  /// `cells(axis, by)` has `Pace::fields_of` each neighbour, and `words` are those of the thread's
  /// block.
  template <Surveyed What, class Cells>
  WENO_INLINE void visit(const Cell& cell, std::int64_t at, const Cells& cells, Tally& tally,
                         Word* words) const {
    if (block.is_solid(at)) {
      if (rough != nullptr) rough[at] = block.sites[at].is_ghost() ? 1 : 0;
      return;
    }
    const int axes = What == Surveyed::any ? block.axes : 3;
    const bool adds = What != Surveyed::health && adds_up;
    const T total_energy = adds ? block.q[energy][at] : 0;
    const State<T> own = cells(0, 0);
    std::array<T, 3> per_width = per_mean_width;
    T squeeze = 1;
    WENO_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (block.stations[axis] == nullptr) continue;
      per_width[axis] *= block.squeeze(axis, cell[axis]);
      squeeze *= block.squeeze(axis, cell[axis]);
    }
    T sound = 0;
    const T rate = pace(own, per_width, sound);
    const Cell place = shifted(cell, block.origin);
    if (rough != nullptr)
      rough[at] = !inner.has(place) || (What >= Surveyed::all && senses &&
                                        sensor.is_rough(cells, axes, per_width, sound));
    if (!owned.has(place)) return;

    const T speed_squared = fma(own[3], own[3], own[1] * own[1] + own[2] * own[2]);
    tally.health.join(rate > 0 ? Health{Health::bits_of(rate),
                                        Health::bits_of(speed_squared * reciprocal(sound * sound))}
                               : Health{~Health::number_of(place, grid), 0});
    if (!adds) return;
    const double weight = squeeze == 1 ? 1.0 : reciprocal(double{squeeze});
    const auto [x, y, z] = Slopes<T>(grid, axes, place, per_width).vorticity(cells);
    const double matter = weight * own[mass];
    const T speed = select(flow_axis == 0, own[1], select(flow_axis == 1, own[2], own[3]));
    tally.totals.add(
        {matter, weight * total_energy, 0.5 * matter * speed_squared,
         0.5 * weight * fma(double{z}, double{z}, double{x} * x + double{y} * y), matter * speed},
        words);
  }
};

}  // namespace spillway::weno
