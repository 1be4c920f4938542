#include "graph/family.hpp"

#include <algorithm>

#include "graph/version.hpp"
#include "plan/residency.hpp"
#include "spillway/layout.hpp"

namespace spillway::detail {

bool Family::cuts(unsigned axes) const {
  for (int axis = 0; axis < 3; ++axis) {
    if (((axes >> axis) & 1U) != 0 && partition.is_cut(axis)) return true;
  }
  return false;
}

std::array<int, 3> Family::fixed_ranks() const {
  std::array<int, 3> fixed = wanted_ranks;
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (((kept_whole >> axis) & 1U) != 0) fixed[axis] = 1;
  }
  return fixed;
}

void Family::enrol(const std::shared_ptr<Version>& version) {
  std::erase_if(stored,
                [&](const auto& known) { return known.expired() || known.lock() == version; });
  stored.push_back(version);
}

void Family::use(std::span<const std::shared_ptr<Version>> versions, std::uint64_t pass) {
  for (const auto& version : versions) {
    if (version->passes > 0 && version->last_pass == pass) continue;  // It is in two frames.
    if (version->passes++ > 0 && version->last_pass < last_pass && version->family.get() == this)
      last_return = pass;
    version->last_pass = pass;
  }
  last_pass = pass;
}

double Family::working_bytes(std::uint64_t pass) {
  std::size_t bytes = 0;
  for (const auto& known : stored) {
    const std::shared_ptr<Version> version = known.lock();
    if (version && version->passes > 0 && !plan::is_idle(version->last_pass, pass))
      bytes += version->cell_bytes;
  }
  if (bytes >= peak_bytes || plan::is_idle(peak_pass, pass)) {
    peak_bytes = bytes;
    peak_pass = pass;
  }
  return last_return && !plan::is_idle(*last_return, pass) ? static_cast<double>(peak_bytes) : 0;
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
