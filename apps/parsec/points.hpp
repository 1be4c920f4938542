#pragma once

// The passes over points. All their sums are integers, so ranks and tiles change no bit.

#include <cstdint>
#include <vector>

#include "spillway/array.hpp"

namespace spillway::parsec {

inline constexpr int most_centres = 256;
inline constexpr int most_dimensions = 4096;
inline constexpr int most_candidates = 32;
inline constexpr std::int64_t most_points = 1 << 24;

/// A point is a row, and stays on one rank.
inline const Layout whole_rows{.ranks = {0, 1}};

struct Points {
  Array<float, 2> rows;
  std::vector<double> weights;  ///< Whole numbers; or empty, if all are 1.
};

/// The points from `first` on of PARSEC's stream of `lrand48` after `srand48(1)`.
[[nodiscard]] Array<float, 2> random_rows(Runtime& runtime, std::int64_t first,
                                          const Shape<2>& shape);

/// NaN if any coordinate is.
[[nodiscard]] double largest_magnitude(const Points& points);

/// What opening or closing centres would do to the cost: the weighted sum of squared distances to
/// the nearest. All is in units of `unit`, rounded up for each point.
struct Prospects {
  double unit = 0;
  std::uint64_t cost = 0;
  std::vector<std::uint64_t> gains;   ///< Of opening a candidate.
  std::vector<std::uint64_t> losses;  ///< Of closing a centre.
  std::vector<std::uint64_t>
      overlaps;  ///< By centre and candidate: the part of the loss that it avoids.
  std::vector<std::int64_t> drawn;  ///< Points, each with a chance in proportion to its cost.
};

/// `places` has the coordinates of so many centres, and then of the candidates. The cost is
/// known to be at most `bound`.
[[nodiscard]] Prospects survey(const Points& points, const std::vector<float>& places, int centres,
                               double bound, std::uint64_t seed);

/// Moves each of `places` to the mean of the points nearest to it, and returns their weights.
[[nodiscard]] std::vector<double> move_to_means(const Points& points, std::vector<float>& places,
                                                double bound);

}  // namespace spillway::parsec
