#include "plan/partition.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>

#include "base/text.hpp"
#include "spillway/error.hpp"

namespace spillway::detail::plan {
namespace {

using Grid = std::array<int, 3>;
using Starts = std::array<std::vector<std::int64_t>, 3>;

Grid position_of(int rank, const Grid& grid) {
  return {rank / (grid[1] * grid[2]), rank / grid[2] % grid[1], rank % grid[2]};
}

Starts cuts(const Index3& extent, const Grid& grid, std::span<const double> weights) {
  Starts starts;
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<double> before(grid[axis] + 1);
    for (int rank = 0; rank < std::ssize(weights) && grid[axis] > 1; ++rank) {
      before[position_of(rank, grid)[axis] + 1] += weights[rank];
    }
    std::partial_sum(before.begin(), before.end(), before.begin());
    const std::int64_t each = extent[axis] / grid[axis];
    const std::int64_t longer = extent[axis] % grid[axis];
    for (std::int64_t i = 0; i < grid[axis]; ++i) {
      starts[axis].push_back(before.back() > 0 ? std::llround(static_cast<double>(extent[axis]) *
                                                              before[i] / before.back())
                                               : i * each + std::min(i, longer));
    }
  }
  return starts;
}

/// The cells of the slowest share with a typical rim, over its weight. Later axes count more,
/// because cutting them shortens the contiguous runs in memory and in files.
double cost(int axes, const Index3& extent, const Grid& grid, std::span<const double> weights) {
  const Starts starts = cuts(extent, grid, weights);
  double slowest = 0;
  for (int rank = 0; rank < std::max<std::int64_t>(std::ssize(weights), 1); ++rank) {
    double cells = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const int at = position_of(rank, grid)[axis];
      const std::int64_t end = at + 1 < grid[axis] ? starts[axis][at + 1] : extent[axis];
      const double rim = axis > 0 && axis == axes - 1 ? 24 : 8 + axis;
      cells *= static_cast<double>(end - starts[axis][at]) + (grid[axis] > 1 ? rim : 0);
    }
    slowest = std::max(slowest, cells / (weights.empty() ? 1 : weights[rank]));
  }
  return slowest;
}

Grid choose_grid(int axes, const Index3& extent, int ranks, const Grid& fixed,
                 std::span<const double> weights) {
  std::optional<std::array<int, 3>> best;
  double least = std::numeric_limits<double>::infinity();
  for (int first = ranks; first >= 1; --first) {
    if (ranks % first != 0) continue;
    for (int second = ranks / first; second >= 1; --second) {
      if (ranks / first % second != 0) continue;
      const std::array<int, 3> grid{first, second, ranks / first / second};
      bool allowed = true;
      for (int axis = 0; axis < 3; ++axis) {
        const int wanted = axis < axes ? fixed[axis] : 1;
        allowed = allowed && (wanted == 0 || wanted == grid[axis]);
      }
      if (const double its = allowed ? cost(axes, extent, grid, weights) : least; its < least) {
        least = its;
        best = grid;
      }
    }
  }
  if (best) return *best;
  // An array that must not be split at all lives on rank 0.
  if (std::all_of(fixed.begin(), fixed.begin() + axes, [](int count) { return count == 1; })) {
    return {1, 1, 1};
  }
  throw UsageError(fmt::format("no grid of {} ranks fits the layout {} (0 is any number)", ranks,
                               detail::describe({fixed[0], fixed[1], fixed[2]}, axes)));
}

}  // namespace

Partition::Partition(int axes, const Index3& extent, int ranks, const std::array<int, 3>& fixed,
                     std::span<const double> weights, StandIn stand_in)
    : axes_(axes), sends_to_itself_(stand_in == StandIn::ghosts) {
  if (std::ranges::adjacent_find(weights, std::not_equal_to()) == weights.end()) weights = {};
  starts_ = cuts(extent, choose_grid(axes, extent, ranks, fixed, weights), weights);
  for (int axis = 0; axis < 3; ++axis) {
    cut_[axis] =
        starts_[axis].size() > 1 || (stand_in != StandIn::off && axis < axes && fixed[axis] != 1);
    for (std::size_t i = 1; i < starts_[axis].size(); ++i) {
      widest_[axis] = std::max(widest_[axis], starts_[axis][i] - starts_[axis][i - 1]);
    }
  }
}

std::int64_t Partition::end(int axis, int position, std::int64_t extent) const {
  return position + 1 < ranks(axis) ? std::min(starts_[axis][position + 1], extent) : extent;
}

Box3 Partition::share(int rank, const Index3& extent) const {
  if (rank >= ranks()) return {};
  Box3 box;
  for (int axis = 2; axis >= 0; --axis) {
    const int position = rank % ranks(axis);
    rank /= ranks(axis);
    box.lo[axis] = std::min(starts_[axis][position], extent[axis]);
    box.hi[axis] = end(axis, position, extent[axis]);
  }
  return box;
}

Box3 Partition::territory(int rank) const {
  constexpr std::int64_t endless = std::int64_t{1} << 56U;
  return share(rank, {endless, endless, endless});
}

Index3 Partition::widest(const Index3& extent) const {
  Index3 widths;
  for (int axis = 0; axis < 3; ++axis) {
    widths[axis] =
        std::max(std::min(widest_[axis], extent[axis]), extent[axis] - starts_[axis].back());
  }
  return widths;
}

std::vector<int> Partition::owners(const Box3& box, const Index3& extent) const {
  const Box3 inside = intersect(box, {{}, extent});
  if (inside.empty()) return {};
  std::vector<int> found{0};
  for (int axis = 0; axis < 3; ++axis) {
    const auto holder = [&](std::int64_t index) {
      return static_cast<int>(std::ranges::upper_bound(starts_[axis], index) -
                              starts_[axis].begin() - 1);
    };
    std::vector<int> longer;
    for (const int prefix : found) {
      for (int at = holder(inside.lo[axis]); at <= holder(inside.hi[axis] - 1); ++at) {
        if (end(axis, at, extent[axis]) > starts_[axis][at]) {
          longer.push_back(prefix * ranks(axis) + at);
        }
      }
    }
    found = std::move(longer);
  }
  return found;
}

std::string describe(const Partition& partition, const Index3& extent) {
  const int axes = partition.axes();
  Index3 least = extent;
  for (int rank = 0; rank < partition.ranks(); ++rank) {
    const Box3 share = partition.share(rank, extent);
    for (int axis = 0; axis < 3; ++axis) least[axis] = std::min(least[axis], share.extent(axis));
  }
  const Index3 most = partition.widest(extent);
  return fmt::format(
      "{} cells on {} ranks, in boxes of {}{}", detail::describe(extent, axes),
      detail::describe({partition.ranks(0), partition.ranks(1), partition.ranks(2)}, axes),
      least == most ? "" : detail::describe(least, axes) + " to ", detail::describe(most, axes));
}

}  // namespace spillway::detail::plan
