#pragma once

// One thread's part in one cell of a reduction along axes.

#include "spillway/detail/kernel/reducers.hpp"

namespace spillway::detail {

/// Where the results of a piece go: to their cells, or else to each cell's words in `totals`.
template <class Result>
struct AxisResults {
  Result* cells;
  Word* totals;
  Index3 stride;  ///< In results, for each axis of the launch. It is 0 on those that are reduced.
};

/// `room` has `Reducer::words()` of the thread's own, and is seldom touched.
template <class Reducer>
struct Partial {
  Word local = 0;

  SPILLWAY_HOST_DEVICE void add(auto value, Word* /*room*/) { Reducer::add(local, value, nullptr); }
  SPILLWAY_HOST_DEVICE void merge(Word other, Word* /*room*/) {
    Reducer::merge(local, other, nullptr);
  }
  SPILLWAY_HOST_DEVICE void publish(Word* total, Word* /*room*/) const {
    Reducer::flush(local, total);
  }
  SPILLWAY_HOST_DEVICE auto result(Word* /*room*/) const { return Reducer::result({&local, 1}); }
};

template <>
struct Partial<ExactSum> {
  ExactSum::Local local;
  bool spilled = false;  ///< The room holds a part of the sum.

  SPILLWAY_HOST_DEVICE void use(Word* room) {
    if (!spilled) ExactSum::clear(room);
    spilled = true;
  }

  SPILLWAY_HOST_DEVICE void add(double value, Word* room) {
    if (ExactSum::is_moderate(value)) {
      SPILLWAY_UNROLL
      for (double& term : local.terms) {
        value = add_exactly(term, value);
        if (value == 0) return;
      }
    }
    use(room);
    ExactSum::spill<false>(value, room);
  }

  SPILLWAY_HOST_DEVICE void merge(const ExactSum::Local& other, Word* room) {
    for (const double term : other.terms) add(term, room);
  }

  SPILLWAY_HOST_DEVICE void publish(Word* total, const Word* room) const {
    ExactSum::flush(local, total);
    for (std::size_t i = 0; spilled && i < ExactSum::words(); ++i) {
      if (room[i] != 0) ExactSum::publish(total, i, room[i]);
    }
  }

  SPILLWAY_HOST_DEVICE double result(Word* room) const {
    if (spilled) {
      for (const double term : local.terms) ExactSum::spill<false>(term, room);
      return ExactSum::rounded(room);
    }
    // Three terms are rounded once if the two errors are added with rounding to odd (Boldo and
    // Melquiond, 2008).
    double high = local.terms[0];
    double low = local.terms[1];
    const double least = add_exactly(low, local.terms[2]);
    low = add_exactly(high, low);
    const double lost = add_exactly(low, least);
    auto bits = same_bits<Word>(low);
    if (lost != 0 && bits % 2 == 0) (lost > 0) == (low > 0) ? ++bits : --bits;
    return high + same_bits<double>(bits);
  }
};

template <class Reducer>
using PartialResult = decltype(Partial<Reducer>().result(nullptr));

}  // namespace spillway::detail
