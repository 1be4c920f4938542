#include "plan/balance.hpp"

#include <algorithm>
#include <numeric>

namespace spillway::detail::plan {
namespace {

struct Outlook {
  bool in_core = true;
  double time = 0;
};

Outlook outlook(const Partition& partition, const Index3& extent, std::span<const Ability> ranks) {
  Outlook all;
  for (int rank = 0; rank < std::ssize(ranks); ++rank) {
    const auto cells = static_cast<double>(partition.share(rank, extent).volume());
    all.in_core = all.in_core && cells <= ranks[rank].room;
    all.time = std::max(all.time, cells / ranks[rank].speed);
  }
  return all;
}

}  // namespace

std::vector<double> fair_shares(std::span<const Ability> ranks, double cells) {
  // Cuts are of whole planes, so a share aims a little below its room.
  const auto room = [](const Ability& rank) { return 0.95 * rank.room; };
  double all_room = 0;
  double speed = 0;
  for (const Ability& rank : ranks) {
    all_room += room(rank);
    speed += rank.speed;
  }
  const bool limited = cells <= all_room;
  std::vector<std::size_t> order(ranks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](std::size_t i) { return ranks[i].room / ranks[i].speed; });
  std::vector<double> shares(ranks.size());
  for (const std::size_t i : order) {
    shares[i] = cells * ranks[i].speed / std::max(speed, ranks[i].speed);
    if (limited) shares[i] = std::min(shares[i], room(ranks[i]));
    cells -= shares[i];
    speed -= ranks[i].speed;
  }
  return shares;
}

std::optional<Partition> better_partition(const Partition& current, const Index3& extent,
                                          const std::array<int, 3>& fixed,
                                          std::span<const Ability> ranks, double least_gain) {
  const auto cells = static_cast<double>(Box3{{}, extent}.volume());
  if (cells == 0) return std::nullopt;
  Partition other(current.axes(), extent, current.ranks(), fixed, fair_shares(ranks, cells));
  const Outlook now = outlook(current, extent, ranks);
  const Outlook then = outlook(other, extent, ranks);
  const bool better =
      now.in_core != then.in_core ? then.in_core : then.time < (1 - least_gain) * now.time;
  return better ? std::optional(std::move(other)) : std::nullopt;
}

}  // namespace spillway::detail::plan
