#include "plan/partition.hpp"

#include <algorithm>
#include <limits>
#include <optional>

#include "base/text.hpp"
#include "spillway/error.hpp"

namespace spillway::detail::plan {
namespace {

/// The cells of the largest share with a typical rim. Later axes count more, because cutting them
/// shortens the contiguous runs in memory and in files.
double cost(int axes, const Index3& extent, const std::array<int, 3>& grid) {
  double cells = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const auto width = static_cast<double>(divide_up<std::int64_t>(extent[axis], grid[axis]));
    const double rim = axis > 0 && axis == axes - 1 ? 24 : 8 + axis;
    cells *= width + (grid[axis] > 1 ? rim : 0);
  }
  return cells;
}

std::array<int, 3> choose_grid(int axes, const Index3& extent, int ranks,
                               const std::array<int, 3>& fixed) {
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
      if (allowed && cost(axes, extent, grid) < least) {
        least = cost(axes, extent, grid);
        best = grid;
      }
    }
  }
  if (best) return *best;
  // An array that must not be split at all lives on rank 0.
  if (std::all_of(fixed.begin(), fixed.begin() + axes, [](int count) { return count == 1; })) {
    return {1, 1, 1};
  }
  throw UsageError(concat("no grid of ", ranks, " ranks fits the layout ",
                          describe({fixed[0], fixed[1], fixed[2]}, axes), " (0 is any number)"));
}

}  // namespace

Partition::Partition(int axes, const Index3& extent, int ranks, const std::array<int, 3>& fixed)
    : axes_(axes) {
  const std::array<int, 3> grid = choose_grid(axes, extent, ranks, fixed);
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t each = extent[axis] / grid[axis];
    const std::int64_t longer = extent[axis] % grid[axis];
    for (std::int64_t i = 0; i < grid[axis]; ++i) {
      starts_[axis].push_back(i * each + std::min(i, longer));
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

Index3 Partition::widest(const Index3& extent) const {
  Index3 widths;
  for (int axis = 0; axis < 3; ++axis) {
    // Even cuts put the longer shares first; only the last grows with the extent.
    widths[axis] = std::max(end(axis, 0, extent[axis]), extent[axis] - starts_[axis].back());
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

}  // namespace spillway::detail::plan
