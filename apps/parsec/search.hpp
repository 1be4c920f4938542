#pragma once

#include "parsec/points.hpp"

namespace spillway::parsec {

/// Weighted points on the host.
struct Centres {
  std::vector<std::int64_t> ids;
  std::vector<double> weights;
  std::vector<float> places;  ///< One after another.
};

/// Up to `count` centres, by local search among the points, each then moved to the mean of its own.
/// Their ids are the rows that they began as, in order. Throws UsageError for a coordinate that is
/// not a number or is beyond 1e15.
[[nodiscard]] Centres cluster(const Points& points, int count);

}  // namespace spillway::parsec
