#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/box.hpp"
#include "spillway/options.hpp"

namespace spillway::detail::plan {

/// Cuts along each axis, which give each rank of a grid a share of space. The last share on an axis
/// has no upper end, so arrays whose extents differ a little can use one partition.
class Partition {
 public:
  /// Cuts of `extent` on the grid whose slowest share is cheapest to compute and to surround with
  /// ghosts. They are even, or give each slab of ranks a part in proportion to its `weights`, of
  /// which there is one for each rank. A non-zero entry of `fixed` is that axis's number of ranks.
  /// Pure: every rank computes the same answer. Throws UsageError if no grid fits `fixed`.
  Partition(int axes, const Index3& extent, int ranks, const std::array<int, 3>& fixed,
            std::span<const double> weights = {}, StandIn stand_in = StandIn::off);

  [[nodiscard]] int axes() const { return axes_; }
  [[nodiscard]] int ranks(int axis) const { return static_cast<int>(starts_[axis].size()); }
  [[nodiscard]] int ranks() const { return ranks(0) * ranks(1) * ranks(2); }

  /// True if ghosts come from neighbours. A stand-in is its own on every axis that may be cut.
  [[nodiscard]] bool is_cut(int axis) const { return cut_[axis]; }
  [[nodiscard]] bool is_cut() const { return cut_[0] || cut_[1] || cut_[2]; }

  /// True if it is a stand-in that takes its own cells, moved by `shift`, for a neighbour's.
  [[nodiscard]] bool sends_to_itself(const Index3& shift) const {
    const auto crosses = [&](int axis) { return cut_[axis] && shift[axis] != 0; };
    return sends_to_itself_ && (crosses(0) || crosses(1) || crosses(2));
  }

  /// The cells of `[0, extent)` that `rank` owns. Empty when there are more ranks than cells.
  [[nodiscard]] Box3 share(int rank, const Index3& extent) const;

  /// What `rank` owns of an array of any extent: its share, with no end where the grid has none.
  [[nodiscard]] Box3 territory(int rank) const;

  /// The extents of the widest share on each axis.
  [[nodiscard]] Index3 widest(const Index3& extent) const;

  /// In ascending order, the ranks whose shares of `[0, extent)` meet `box`.
  [[nodiscard]] std::vector<int> owners(const Box3& box, const Index3& extent) const;

 private:
  [[nodiscard]] std::int64_t end(int axis, int position, std::int64_t extent) const;

  int axes_;
  bool sends_to_itself_;
  std::array<bool, 3> cut_{};
  std::array<std::vector<std::int64_t>, 3> starts_;
  Index3 widest_;  ///< Of the shares that have an upper end.
};

/// The cells of `[0, extent)` that the owner of `territory` has.
[[nodiscard]] inline Box3 share_of(const Box3& territory, const Index3& extent) {
  return intersect(territory, {{}, extent});
}

/// `8 x 8 cells on 2 x 1 ranks, in boxes of 4 x 8`.
[[nodiscard]] std::string describe(const Partition& partition, const Index3& extent);

}  // namespace spillway::detail::plan
