#include "graph/family.hpp"

#include <algorithm>

#include "spillway/layout.hpp"

namespace spillway::detail {

void Family::enrol(const std::shared_ptr<Version>& version) {
  std::erase_if(stored,
                [&](const auto& known) { return known.expired() || known.lock() == version; });
  stored.push_back(version);
}

std::int64_t Family::distance(const Index3& extent) const {
  std::int64_t nearest = INT64_MAX;
  for (const Index3& known : extents) {
    nearest =
        std::min(nearest, std::max({std::abs(known[0] - extent[0]), std::abs(known[1] - extent[1]),
                                    std::abs(known[2] - extent[2])}));
  }
  return nearest;
}

std::shared_ptr<Family> Families::find(int axes, const Index3& extent,
                                       const std::array<int, 3>& wanted_ranks) {
  std::erase_if(families_, [](const auto& family) { return family.expired(); });
  std::shared_ptr<Family> chosen;
  std::int64_t nearest = max_stagger;
  for (const auto& known : families_) {
    const std::shared_ptr<Family> family = known.lock();
    if (family->partition.axes() == axes && family->wanted_ranks == wanted_ranks &&
        family->distance(extent) <= nearest) {
      nearest = family->distance(extent);
      chosen = family;
    }
  }
  return chosen;
}

}  // namespace spillway::detail
