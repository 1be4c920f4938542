#pragma once

// Sources and receivers: a set of cells that a time loop adds to, or reads, at every step. A series
// holds their values. It is an ordinary array, with a row for each step and a column for each
// point.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "spillway/array.hpp"
#include "spillway/element.hpp"

namespace spillway {

inline constexpr std::size_t max_points = std::size_t{1} << 22U;

namespace detail {

struct PointSet;

std::shared_ptr<const PointSet> make_points(Runtime& runtime, const std::vector<Index3>& cells);
void record_scatter(Handle& array, const PointSet& points, const Handle& series, std::int64_t step,
                    const Element& number);
void record_sample(const Handle& array, const PointSet& points, Handle& series, std::int64_t step);

}  // namespace detail

/// Cells of arrays with `N` axes. They are the same on every rank, and may repeat.
template <int N>
class Points {
 public:
  Points(Runtime& runtime, const std::vector<Index<N>>& cells) : size_(std::ssize(cells)) {
    std::vector<detail::Index3> padded;
    padded.reserve(cells.size());
    for (const Index<N>& cell : cells) padded.push_back(detail::with_axes<3>(cell, 0));
    set_ = detail::make_points(runtime, padded);
  }

  // Copies share the cells. Moving copies too, so that no set is ever empty by accident.
  Points(const Points&) = default;
  Points& operator=(const Points&) = default;
  ~Points() = default;

  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] const detail::PointSet& set() const { return *set_; }

 private:
  std::int64_t size_;
  std::shared_ptr<const detail::PointSet> set_;
};

/// Adds the cell `(step, k)` of `series` to point `k` of `array`. Points that share a cell add in
/// their order.
template <class T, int N>
void scatter(Array<T, N>& array, const Points<N>& points, const Array<T, 2>& series,
             std::int64_t step) {
  constexpr Element number = numbers_of<T>.element;
  static_assert(number.kind != Element::Kind::bytes && number.kind != Element::Kind::boolean,
                "scatter adds numbers, or a std::array of them.");
  detail::record_scatter(array.handle(), points.set(), series.handle(), step, number);
}

/// Stores point `k` of `array` in the cell `(step, k)` of `series`.
template <class T, int N>
void sample(const Array<T, N>& array, const Points<N>& points, Array<T, 2>& series,
            std::int64_t step) {
  detail::record_sample(array.handle(), points.set(), series.handle(), step);
}

}  // namespace spillway
