#include "parsec/points.hpp"

#include <cmath>
#include <numeric>

#include "spillway/reduce.hpp"
#include "spillway/teams.hpp"
#include "spillway/tile.hpp"

namespace spillway::parsec {
namespace {

using Sum = std::uint64_t;

constexpr int group = 64;  // Points whose distances a team holds at once.
constexpr int team_points = 256;
constexpr int draws = 48;  // On average. Those that meet in a slot are lost.
constexpr int slots = 256;

struct alignas(16) Eight {
  float values[8];
};

/// By dimension, and filled up to whole `Eight`s.
std::vector<Eight> turned(const std::vector<float>& places, std::size_t count,
                          std::size_t dimensions) {
  const std::size_t eights = (count + 7) / 8;
  std::vector<Eight> table(dimensions * eights);
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t d = 0; d < dimensions; ++d)
      table[d * eights + i / 8].values[i % 8] = places[i * dimensions + d];
  }
  return table;
}

SPILLWAY_HOST_DEVICE Sum mixed(Sum x) {  // The last steps of SplitMix64.
  x = (x ^ x >> 30U) * 0xBF58476D1CE4E5B9U;
  x = (x ^ x >> 27U) * 0x94D049BB133111EBU;
  return x ^ x >> 31U;
}

struct Nearest {
  int centre = 0;
  float first = INFINITY;
  float second = INFINITY;
};

/// The distances from a tile's points to all places.
struct Distances {
  View<const float, 2> rows;
  Box<2> box;
  const Eight* places;
  int eights;
  int centres;
  const double* weights;  ///< Null if all are 1.

  Distances(const Tile<2>& tile, View<const float, 2> points, std::span<const Eight> table,
            int open, std::span<const double> weights_or_none)
      : rows(points),
        box(tile.owned()),
        places(table.data()),
        eights(static_cast<int>(std::ssize(table) / tile.box().hi[1])),
        centres(open),
        weights(weights_or_none.empty() ? nullptr : weights_or_none.data()) {}

  [[nodiscard]] SPILLWAY_HOST_DEVICE int pitch() const { return 8 * eights + 1; }
  [[nodiscard]] SPILLWAY_HOST_DEVICE std::size_t shared_bytes() const {
    return team_points * sizeof(Nearest) + sizeof(float) * group * pitch();
  }
  [[nodiscard]] Teams teams(std::size_t more_bytes) const {
    return {box.empty() ? 0 : (box.extent(0) - 1) / team_points + 1, 128,
            shared_bytes() + more_bytes};
  }
  [[nodiscard]] SPILLWAY_HOST_DEVICE double weight(std::int64_t point) const {
    return weights != nullptr ? weights[point] : 1;
  }

  /// Calls `use(first, count, distances, nearest)` for each group of the team's points. All their
  /// `Nearest` stay at the start of its memory.
  template <class Use>
  SPILLWAY_HOST_DEVICE void each_group(const Team& team, const Use& use) const {
    auto* const distances = team.shared<float>(team_points * sizeof(Nearest));
    const std::int64_t start = box.lo[0] + team.number() * team_points;
    for (int done = 0; done < team_points && start + done < box.hi[0]; done += group) {
      const auto count = static_cast<int>(std::min<std::int64_t>(box.hi[0] - start - done, +group));
      team.each(group / 4, eights,
                [&](int four, int eight) { measure(start + done, count, four, eight, distances); });
      Nearest* const nearest = team.shared<Nearest>() + done;
      team.each(count, [&](int point) {
        Nearest best;
        for (int centre = 0; centre < centres; ++centre) {
          const float distance = distances[point * pitch() + centre];
          if (distance < best.first) {
            best = {centre, distance, best.first};
          } else if (distance < best.second) {
            best.second = distance;
          }
        }
        nearest[point] = best;
      });
      use(start + done, count, distances, nearest);
    }
  }

  /// Four points against eight places, so that each load serves several sums.
  SPILLWAY_HOST_DEVICE void measure(std::int64_t first, int count, int four, int eight,
                                    float* distances) const {
    const float* points[4];
    SPILLWAY_UNROLL
    for (int i = 0; i < 4; ++i) points[i] = &rows(first + std::min(4 * four + i, count - 1), 0);
    float sums[4][8] = {};
    const auto dimensions = static_cast<int>(box.extent(1));
    for (int d = 0; d < dimensions; ++d) {
      const Eight there = places[d * eights + eight];
      SPILLWAY_UNROLL
      for (int i = 0; i < 4; ++i) {
        const float here = points[i][d];
        SPILLWAY_UNROLL
        for (int k = 0; k < 8; ++k)
          sums[i][k] = std::fma(here - there.values[k], here - there.values[k], sums[i][k]);
      }
    }
    SPILLWAY_UNROLL
    for (int i = 0; i < 32; ++i)
      distances[(4 * four + i / 8) * pitch() + 8 * eight + i % 8] = sums[i / 8][i % 8];
  }
};

/// Swaps are rated as in FastPAM (Schubert and Rousseeuw, 2019). The sums are the cost, the gains,
/// the losses, the overlaps, and for each slot how many points were drawn and which.
struct Survey {
  Distances all;
  int candidates;
  double bound;
  double scale;
  Sum seed;
  Sum* totals;

  [[nodiscard]] SPILLWAY_HOST_DEVICE int sums() const {
    return (1 + candidates) * (1 + all.centres);
  }

  SPILLWAY_HOST_DEVICE void operator()(const Team& team) const {
    Sum* const cost = team.shared<Sum>(all.shared_bytes());
    Sum* const gains = cost + 1;
    Sum* const losses = gains + candidates;
    Sum* const overlaps = losses + all.centres;
    team.each(sums(), [&](int i) { cost[i] = 0; });
    all.each_group(team, [&](std::int64_t first, int count, const float* distances,
                             const Nearest* nearest) {
      // Nothing that costs twice the bound can pay.
      const auto units = [&](int point, float distance) {
        return static_cast<Sum>(
            std::ceil(std::min(all.weight(first + point) * distance, 2 * bound) * scale));
      };
      team.each(count, [&](int point) {
        const Nearest near = nearest[point];
        Team::add_shared(*cost, units(point, near.first));
        Team::add_shared(losses[near.centre], units(point, near.second) - units(point, near.first));
        const Sum chance = mixed(mixed(seed) + first + point);
        if (static_cast<double>(chance >> 11U) * 0x1p-53 * bound >=
            draws * all.weight(first + point) * near.first)
          return;
        Team::add(totals[sums() + 2 * (chance % slots)], 1);
        Team::add(totals[sums() + 2 * (chance % slots) + 1], first + point);
      });
      team.each(count, candidates, [&](int point, int candidate) {
        const Nearest near = nearest[point];
        const float distance = distances[point * all.pitch() + all.centres + candidate];
        if (distance >= near.second) return;
        const Sum then = units(point, std::max(distance, near.first));
        Team::add_shared(overlaps[near.centre * candidates + candidate],
                         units(point, near.second) - then);
        if (distance < near.first)
          Team::add_shared(gains[candidate], then - units(point, distance));
      });
    });
    team.each(sums(), [&](int i) { Team::add(totals[i], cost[i]); });
  }
};

/// For each centre, the weighted sums of its points' offsets from it and then their weight.
struct Means {
  Distances all;
  double scale;
  std::int64_t* totals;

  SPILLWAY_HOST_DEVICE void operator()(const Team& team) const {
    int points = 0;
    all.each_group(team,
                   [&](std::int64_t, int count, const float*, const Nearest*) { points += count; });
    const std::int64_t first = all.box.lo[0] + team.number() * team_points;
    const auto dimensions = static_cast<int>(all.box.extent(1));
    team.each(all.centres, dimensions + 1, [&](int centre, int d) {
      const double place =
          d < dimensions ? all.places[d * all.eights + centre / 8].values[centre % 8] : 0;
      std::int64_t sum = 0;
      for (int point = 0; point < points; ++point) {
        if (team.shared<Nearest>()[point].centre != centre) continue;
        const double value = d < dimensions ? scale * (all.rows(first + point, d) - place) : 1;
        sum += static_cast<std::int64_t>(std::rint(all.weight(first + point) * value));
      }
      Team::add(totals[centre * (dimensions + 1) + d], sum);
    });
  }
};

/// `lrand48` is linear, so any of its numbers is reached by squaring.
struct Random {
  std::int64_t before;
  std::int64_t dimensions;

  SPILLWAY_HOST_DEVICE float operator()(const Index<2>& cell) const {
    Sum state = 0x1330E;
    Sum factor = 0x5DEECE66D;
    Sum term = 0xB;
    for (Sum steps = before + cell[0] * dimensions + cell[1] + 1; steps > 0; steps >>= 1U) {
      if ((steps & 1U) != 0) state = state * factor + term;
      term *= factor + 1;
      factor *= factor;
    }
    return static_cast<float>(static_cast<std::int32_t>(state >> 17U & 0x7FFFFFFFU)) * 0x1p-31F;
  }
};

struct Magnitude {
  SPILLWAY_HOST_DEVICE float operator()(float value) const { return std::fabs(value); }
};

}  // namespace

Array<float, 2> random_rows(Runtime& runtime, std::int64_t first, const Shape<2>& shape) {
  return generate("random points", runtime, shape, whole_rows, Random{first * shape[1], shape[1]});
}

double largest_magnitude(const Points& points) {
  return max("magnitude", read(points.rows), Magnitude{}).get();
}

Prospects survey(const Points& points, const std::vector<float>& places, int centres, double bound,
                 std::uint64_t seed) {
  const Shape<2> shape = points.rows.shape();
  const int candidates = static_cast<int>(std::ssize(places) / shape[1]) - centres;
  const double scale = 0x1p60 / (static_cast<double>(shape[0]) * bound);
  const std::vector<Sum> sums =
      for_each_tile(
          "survey", read(points.rows), table(turned(places, centres + candidates, shape[1])),
          table(points.weights), accumulators<Sum>((1 + candidates) * (1 + centres) + 2 * slots),
          [=](const Tile<2>& tile, auto rows, auto table, auto weights, std::span<Sum> totals) {
            const Survey kernel{{tile, rows, table, centres, weights},
                                candidates,
                                bound,
                                scale,
                                seed,
                                totals.data()};
            for_each_team(tile, kernel.all.teams(kernel.sums() * sizeof(Sum)), kernel);
          })
          .get();
  auto at = sums.begin() + 1;
  const auto take = [&](int count) {
    at += count;
    return std::vector(at - count, at);
  };
  Prospects prospects;
  prospects.unit = 1 / scale;
  prospects.cost = sums[0];
  prospects.gains = take(candidates);
  prospects.losses = take(centres);
  prospects.overlaps = take(centres * candidates);
  for (; at != sums.end() && std::ssize(prospects.drawn) < most_candidates; at += 2) {
    if (at[0] == 1) prospects.drawn.push_back(static_cast<std::int64_t>(at[1]));
  }
  return prospects;
}

std::vector<double> move_to_means(const Points& points, std::vector<float>& places, double bound) {
  const Shape<2> shape = points.rows.shape();
  const int centres = static_cast<int>(std::ssize(places) / shape[1]);
  const double weight =
      std::reduce(points.weights.begin(), points.weights.end(), static_cast<double>(shape[0]));
  // Cauchy and Schwarz bound the sums, but for offsets whose squares underflow.
  const double scale = std::ldexp(1.0, 60 - std::ilogb(std::sqrt(weight * bound) + 1e-20 * weight));
  const std::vector<std::int64_t> sums =
      for_each_tile("means", read(points.rows), table(turned(places, centres, shape[1])),
                    table(points.weights), accumulators<std::int64_t>(centres * (shape[1] + 1)),
                    [=](const Tile<2>& tile, auto rows, auto table, auto weights,
                        std::span<std::int64_t> totals) {
                      const Means kernel{
                          {tile, rows, table, centres, weights}, scale, totals.data()};
                      for_each_team(tile, kernel.all.teams(0), kernel);
                    })
          .get();
  std::vector<double> weights(centres);
  for (int centre = 0; centre < centres; ++centre) {
    const std::int64_t* own = &sums[centre * (shape[1] + 1)];
    weights[centre] = static_cast<double>(own[shape[1]]);
    for (std::int64_t d = 0; d < shape[1] && weights[centre] > 0; ++d) {
      float& place = places[centre * shape[1] + d];
      place = static_cast<float>(place + static_cast<double>(own[d]) / scale / weights[centre]);
    }
  }
  return weights;
}

}  // namespace spillway::parsec
