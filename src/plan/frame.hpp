#pragma once

// The boxes that the versions of a pass are stored in on the device.

#include <array>

#include "plan/index_map.hpp"
#include "plan/partition.hpp"

namespace spillway::detail::plan {

/// How far beyond its share a rank needs a version, or runs a launch.
struct Halo {
  Margin depth;
  /// On these axes the halo goes on past the faces, periodically. On the others it stops there.
  std::array<bool, 3> wraps{};

  void include(const Halo& other);

  /// `share` with this halo, for a domain of `extent`. Empty if `share` is.
  [[nodiscard]] Box3 around(const Box3& share, const Index3& extent) const;
};

/// The box that the family's versions in a pass are stored in, so that they all have the same
/// strides.
struct Frame {
  Index3 extent;  ///< The largest of any version or launch.
  Halo halo;
  Margin padding;        ///< Room for cells that are filled in beyond the faces.
  bool aligned = false;  ///< Long rows start and end on a multiple of a few cells, for wide loads.

  void include(const Frame& other);
  [[nodiscard]] Box3 box(const Partition& partition, const Box3& territory) const;

  /// No rank's box has larger extents.
  [[nodiscard]] Index3 largest(const Partition& partition) const;

  /// The same among the ranks whose shares are no wider than `share`.
  [[nodiscard]] Index3 largest(const Partition& partition, const Index3& share) const;
};

/// The same for guests that are mapped alike and belong to one family. Its boxes and extents are in
/// their own cells, and its halo is in the pass's positions.
struct GuestFrame {
  IndexMap map;
  const Partition* partition = nullptr;
  /// The cells that the pass touches on any rank, and all those of a version that it writes.
  Box3 span{};
  Halo halo{};
  int versions = 0;

  /// What a rank needs that has `share` of the pass's positions, with the halo `around`. On axes
  /// that are not `ghosted`, that is all of the span.
  [[nodiscard]] Box3 box(const Box3& share, const Halo& around,
                         const std::array<bool, 3>& ghosted) const;

  /// No such box has larger extents, if the share has at most the extents `widths`.
  [[nodiscard]] Index3 largest(const Index3& widths, const std::array<bool, 3>& ghosted) const;

  [[nodiscard]] bool wraps(const Halo& around, int own) const {
    return map[own].from != none && around.wraps[map[own].from];
  }
};

}  // namespace spillway::detail::plan
