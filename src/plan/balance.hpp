#pragma once

// Shares for ranks that differ in speed and in memory.

#include <optional>
#include <span>
#include <vector>

#include "plan/partition.hpp"

namespace spillway::detail::plan {

/// What is known of a rank, in cells.
struct Ability {
  double speed = 1;  ///< In any unit.
  double room = 0;   ///< How many it can keep in core.
};

/// Cells for each rank in proportion to its speed, except that none gets more than it has room for
/// if the others can take them. If all together cannot, they stream, and only speed counts.
[[nodiscard]] std::vector<double> fair_shares(std::span<const Ability> ranks, double cells);

/// A partition that keeps all ranks in core where `current` does not, or saves `least_gain` of the
/// time.
[[nodiscard]] std::optional<Partition> better_partition(const Partition& current,
                                                        const Index3& extent,
                                                        const std::array<int, 3>& fixed,
                                                        std::span<const Ability> ranks,
                                                        double least_gain);

}  // namespace spillway::detail::plan
