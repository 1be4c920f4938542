#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "base/box.hpp"

namespace spillway::detail::plan {

/// Cuts along each axis, which give each rank of a grid a share of space. The last share on an axis
/// has no upper end, so arrays whose extents differ a little can use one partition.
class Partition {
 public:
  /// Even cuts of `extent` on the grid whose largest share is cheapest to compute and to surround
  /// with ghosts. A non-zero entry of `fixed` is that axis's number of ranks.
  /// Pure: every rank computes the same answer. Throws UsageError if no grid fits `fixed`.
  Partition(int axes, const Index3& extent, int ranks, const std::array<int, 3>& fixed);

  [[nodiscard]] int axes() const { return axes_; }
  [[nodiscard]] int ranks(int axis) const { return static_cast<int>(starts_[axis].size()); }
  [[nodiscard]] int ranks() const { return ranks(0) * ranks(1) * ranks(2); }

  /// The cells of `[0, extent)` that `rank` owns. Empty when there are more ranks than cells.
  [[nodiscard]] Box3 share(int rank, const Index3& extent) const;

  /// The extents of the widest share on each axis.
  [[nodiscard]] Index3 widest(const Index3& extent) const;

  /// In ascending order, the ranks whose shares of `[0, extent)` meet `box`.
  [[nodiscard]] std::vector<int> owners(const Box3& box, const Index3& extent) const;

 private:
  [[nodiscard]] std::int64_t end(int axis, int position, std::int64_t extent) const;

  int axes_;
  std::array<std::vector<std::int64_t>, 3> starts_;
};

}  // namespace spillway::detail::plan
