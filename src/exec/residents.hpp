#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "graph/version.hpp"

namespace spillway::detail {

/// The versions that stay on the device between passes. It does not keep them alive.
class Residents {
 public:
  /// `tiers` must outlive it.
  Residents(Tiers& tiers, int rank) : tiers_(&tiers), rank_(rank) {}

  [[nodiscard]] Tiers& tiers() const { return *tiers_; }

  /// Makes `buffer`, which stores `box`, the version's home.
  void admit(const std::shared_ptr<Version>& version, std::shared_ptr<DeviceBuffer> buffer,
             const Box3& box);

  /// Sends versions to the host, least recently used first, until the device pool has `bytes` of
  /// room. A version whose buffer is lent to a pass stays. Throws BudgetError if the host is full.
  void make_room(std::uint64_t bytes);

 private:
  Tiers* tiers_;
  int rank_;
  std::vector<std::weak_ptr<Version>> versions_;
};

}  // namespace spillway::detail
