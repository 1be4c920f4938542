#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "plan/pass.hpp"

namespace spillway::detail {

struct Version;

/// Arrays that share a partition, and so may be used in one launch. Its versions keep it alive.
struct Family {
  plan::Partition partition;
  std::array<int, 3> wanted_ranks;
  std::vector<Index3> extents{};  ///< Of its members so far.
  plan::Frame customary{};        ///< What its arrays are stored in on the device.

  // For balancing.
  std::vector<std::weak_ptr<Version>> stored{};  ///< Whose cells would have to move.
  std::uint64_t passes = 0;
  double busy_seconds = 0;  ///< This rank's, since its speed was last worked out.
  double cell_bytes = 0;    ///< What a cell took in core when the boxes were last weighed.

  /// Notes that the ranks hold `version` in shares, which must follow the partition.
  void enrol(const std::shared_ptr<Version>& version);

  /// By how many cells `extent` differs from that of the most similar member, on the worst axis.
  [[nodiscard]] std::int64_t distance(const Index3& extent) const;
};

/// The families that are alive.
class Families {
 public:
  void add(const std::shared_ptr<Family>& family) { families_.push_back(family); }

  /// The one that is most like an array of `extent`, or null if none is alike enough.
  [[nodiscard]] std::shared_ptr<Family> find(int axes, const Index3& extent,
                                             const std::array<int, 3>& wanted_ranks);

 private:
  std::vector<std::weak_ptr<Family>> families_;
};

}  // namespace spillway::detail
