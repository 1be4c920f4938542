// Facilities open one at a time where they gain most, and are then swapped while that pays: the
// local search of Arya et al., SIAM J. Comput. 33(3), 2004, on candidates drawn as in k-means++.

#include "parsec/search.hpp"

#include <algorithm>
#include <map>

#include "spillway/error.hpp"
#include "spillway/reduce.hpp"

namespace spillway::parsec {
namespace {

/// A swap must save this share of the cost, and the search ends after so many draws without one.
constexpr double least_saving = 1e-3;
constexpr int patience = 3;

/// Points by their rows.
using Places = std::map<std::int64_t, std::vector<float>>;

Places fetch_points(const Points& points, const std::vector<std::int64_t>& rows) {
  const std::int64_t dimensions = points.rows.shape()[1];
  std::vector<Index<2>> cells;
  for (const std::int64_t row : rows) {
    for (std::int64_t d = 0; d < dimensions; ++d) cells.emplace_back(row, d);
  }
  const std::vector<float> values =
      rows.empty() ? std::vector<float>() : sample(points.rows, cells).get();
  Places places;
  for (std::int64_t i = 0; i < std::ssize(rows); ++i) {
    places[rows[i]].assign(values.begin() + i * dimensions, values.begin() + (i + 1) * dimensions);
  }
  return places;
}

std::vector<float> joined(const Places& first, const Places& second = {}) {
  std::vector<float> values;
  for (const Places* places : {&first, &second}) {
    for (const auto& [row, place] : *places)
      values.insert(values.end(), place.begin(), place.end());
  }
  return values;
}

struct Move {
  std::int64_t saving = 0;
  int candidate = 0;
  int closed = -1;
};

Move best_move(const Prospects& prospects, bool may_open) {
  Move best;
  const auto candidates = static_cast<int>(prospects.gains.size());
  for (int candidate = 0; candidate < candidates; ++candidate) {
    const auto gain = static_cast<std::int64_t>(prospects.gains[candidate]);
    if (may_open && gain > best.saving) best = {gain, candidate};
    for (int centre = 0; !may_open && centre < std::ssize(prospects.losses); ++centre) {
      const auto loss = static_cast<std::int64_t>(
          prospects.losses[centre] - prospects.overlaps[centre * candidates + candidate]);
      if (gain - loss > best.saving) best = {gain - loss, candidate, centre};
    }
  }
  return best;
}

}  // namespace

Centres cluster(const Points& points, int count) {
  const double magnitude = largest_magnitude(points);
  if (!(magnitude <= 1e15)) throw UsageError("a coordinate is not a number, or is beyond 1e15");
  const Shape<2> shape = points.rows.shape();
  const double heaviest = points.weights.empty() ? 1 : std::ranges::max(points.weights);
  double bound =
      5 * magnitude * magnitude * heaviest * static_cast<double>(points.rows.size()) + 1e-60;

  Places open = fetch_points(points, {0});
  Places candidates;
  for (int round = 0, idle = 0; idle < patience && round < 16 * count + 100; ++round) {
    const Prospects prospects =
        survey(points, joined(open, candidates), static_cast<int>(open.size()), bound, round);
    if (prospects.cost == 0) break;
    const bool may_open = std::ssize(open) < count;
    const auto cost = static_cast<double>(prospects.cost);
    const bool precise = cost * prospects.unit > bound / 1024;
    const Move move = best_move(prospects, may_open);
    const bool pays =
        precise && static_cast<double>(move.saving) > (may_open ? 0 : least_saving * cost);
    if (pays) {
      if (move.closed >= 0) open.erase(std::next(open.begin(), move.closed));
      open.insert(*std::next(candidates.begin(), move.candidate));
    }
    idle = pays || may_open || !precise ? 0 : idle + 1;
    bound = std::max(cost - static_cast<double>(pays ? move.saving : 0), 1.0) * prospects.unit;
    candidates = fetch_points(points, prospects.drawn);
  }

  std::vector<float> places = joined(open);
  const std::vector<double> weights = move_to_means(points, places, bound);
  Centres centres;
  auto place = places.begin();
  auto weight = weights.begin();
  for (auto at = open.begin(); at != open.end(); ++at, ++weight, place += shape[1]) {
    if (*weight == 0) continue;
    centres.ids.push_back(at->first);
    centres.weights.push_back(*weight);
    centres.places.insert(centres.places.end(), place, place + shape[1]);
  }
  return centres;
}

}  // namespace spillway::parsec
