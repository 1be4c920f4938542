#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "runtime/lanes.hpp"
#include "runtime/version.hpp"

namespace spillway::detail {

/// The versions that stay on the device between passes.
class Residents {
 public:
  /// Makes `buffer`, which stores `box`, the version's only home.
  void admit(const std::shared_ptr<Version>& version, std::shared_ptr<DeviceBuffer> buffer,
             const Box3& box);

  /// Sends versions to the host, least recently used first, until the device pool has `bytes` of
  /// room. A version whose buffer someone else holds too stays.
  void make_room(Lane& down, std::uint64_t bytes);

 private:
  std::vector<std::weak_ptr<Version>> versions_;
};

}  // namespace spillway::detail
