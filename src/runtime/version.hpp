#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "plan/pass.hpp"
#include "storage/device_pool.hpp"
#include "storage/source.hpp"
#include "storage/store.hpp"

namespace spillway::detail {

struct Version;

/// Arrays that share a partition, and so may be used together.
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

  void enrol(const std::shared_ptr<Version>& version) {
    std::erase_if(stored,
                  [&](const auto& known) { return known.expired() || known.lock() == version; });
    stored.push_back(version);
  }
};

/// The contents of an array between two writes. It lives while a handle or a record refers to it.
struct Version {
  std::shared_ptr<Family> family;
  Index3 extent;
  std::size_t cell_bytes = 0;
  bool may_spill = true;

  // The same on all ranks, because plans depend on them.
  plan::Origin origin = plan::Origin::stored;
  bool held = false;
  bool pending = false;  ///< The launch that writes it has not run.
  int pending_saves = 0;

  // This rank's share is in one of these, unless it is empty, blank or not yet computed.
  std::shared_ptr<DeviceBuffer> buffer{};
  Box3 buffer_box{};
  std::unique_ptr<Store> store{};
  std::unique_ptr<Source> source{};

  std::uint64_t last_pass = 0;
  std::string label{};  ///< Where it comes from, for errors: `written by "heat"`.

  /// The layout of `rank`'s share in a store.
  [[nodiscard]] Dense share(int rank) const {
    return {family->partition.share(rank, extent), cell_bytes};
  }

  /// Another version of an array like this one, with no cells yet.
  [[nodiscard]] std::shared_ptr<Version> successor() const {
    return std::make_shared<Version>(Version{family, extent, cell_bytes, may_spill});
  }
};

}  // namespace spillway::detail
