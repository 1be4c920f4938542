#pragma once

// A run of launches that needs one exchange of ghosts, and that costs one upload and one
// download. Nothing here depends on the rank; docs/architecture.md derives the rules.

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "plan/chain.hpp"
#include "plan/frame.hpp"

namespace spillway::detail::plan {

struct PassVersion {
  int id = none;            ///< In the chain.
  int writer = none;        ///< `none` for an input of the pass.
  bool kept = false;        ///< Wanted after the pass.
  bool read_later = false;  ///< By a launch that is recorded already.
  bool saved = false;
  Halo halo{};
  std::int64_t lag = 0;  ///< Of its writer, or of its upload.
  int slot = none;
  int guest = none;   ///< Its place in `Pass::guests`, unless it is in the family's frame.
  bool alone = true;  ///< The pass has it in no other frame.

  /// True if, as a dead input of a streamed pass, it gives back its pages while they go up.
  [[nodiscard]] bool frees_pages() const { return !kept && guest == none && alone; }
};

/// An operand, in the pass's numbering of versions.
struct PassOperand {
  int input = none;
  int output = none;
  Margin reach{};  ///< Where the cells that it reads stand once the edge rules are applied.
};

struct PassLaunch {
  int first = 0;     ///< The launch of the chain that it starts with, counted from the pass's.
  int fused = none;  ///< Its place in `Pass::fused`, if it stands for several.
  std::vector<PassOperand> operands;
  Index3 extent;  ///< The period of its positions where its halo wraps.
  Halo halo{};
  std::int64_t lag = 0;  ///< On tile `t` it computes planes `[t T - lag, (t + 1) T - lag)`.
};

/// Device memory that versions take turns in, as variables do in a register.
struct Slot {
  std::size_t cell_bytes = 0;
  std::int64_t lead = 0;   ///< The least lag that writes it.
  std::int64_t trail = 0;  ///< The largest lag, with reach, that reads it.
  bool uploaded = false;
  bool downloaded = false;
  int guest = none;
};

struct Pass {
  const Chain* chain = nullptr;
  int first = 0;
  int length = 0;         ///< In launches of the chain. Fused steps are one launch of the pass.
  bool streamed = false;  ///< Otherwise whole shares are on the device, and every lag is 0.
  int axis = 0;           ///< That it streams along. Planes, tiles and lags are counted on it.
  /// Periodic reads on these axes find ghosts; on the others they wrap within the rank's box.
  std::array<bool, 3> ghosted{};
  std::vector<PassVersion> versions;
  std::vector<PassLaunch> launches;
  std::vector<Launch> fused;
  std::vector<Slot> slots;
  Frame frame;    ///< What the pass needs.
  Frame storage;  ///< What it allocates: the same, or more.
  std::vector<GuestFrame> guests;
  WorkspaceSize workspace;
  std::size_t small_bytes = 0;

  [[nodiscard]] int size() const { return static_cast<int>(launches.size()); }
  [[nodiscard]] int fused_steps() const { return length - size() + static_cast<int>(fused.size()); }
  [[nodiscard]] const Launch& launch(int j) const {
    const PassLaunch& own = launches[j];
    return own.fused == none ? chain->launches[first + own.first] : fused[own.fused];
  }
  [[nodiscard]] const ChainVersion& version(int v) const { return chain->versions[versions[v].id]; }
  [[nodiscard]] const Partition& partition() const { return *chain->launches[first].partition; }

  [[nodiscard]] const Partition& partition_of(int v) const {
    return versions[v].guest == none ? partition() : *version(v).partition;
  }
  [[nodiscard]] const IndexMap& map_of(int v) const {
    return versions[v].guest == none ? same_cells : guests[versions[v].guest].map;
  }

  /// The axis of version `v` that is streamed, or `none` if it is on the device whole.
  [[nodiscard]] int streamed_axis(int v) const {
    return versions[v].guest == none ? axis : own_axis(map_of(v), axis);
  }

  /// True if a launch cannot be cut along `along`.
  [[nodiscard]] bool needs_whole(int along) const;

  /// The bytes of version `v` that the pass moves, for each of its positions.
  [[nodiscard]] double bytes_of(int v) const;

  /// True if the pass leaves all of the rank's share of `v` in its slot.
  [[nodiscard]] bool holds_whole(int v) const;

  /// For each cell, the chain's working bytes that are not those of its own arrays.
  [[nodiscard]] double bystanding_bytes() const;

  /// The cells of the largest share with `halo`.
  [[nodiscard]] double cells_with(const Halo& halo) const {
    return static_cast<double>(
        Box3{{}, Frame{frame.extent, halo, {}}.largest(partition())}.volume());
  }

  /// The cells of one plane, in a frame with these extents.
  [[nodiscard]] std::int64_t plane_cells(const Index3& extent) const {
    return extent[1 - axis] * extent[2];
  }

  /// The cells of version `v` that the owner of `territory` must have. They may lie beyond the
  /// faces.
  [[nodiscard]] Box3 needed(int v, const Box3& territory) const;

  /// The box that it stores the versions of the frame `guest` in, or those of the family.
  [[nodiscard]] Box3 stored(int guest, const Box3& territory) const {
    if (guest == none) return storage.box(partition(), territory);
    return guests[guest].box(share_of(territory, frame.extent), guests[guest].halo, ghosted);
  }

  /// The cells of version `v` that it computes, and that no other rank is to keep.
  [[nodiscard]] Box3 owned(int v, const Box3& territory) const;

  /// The positions on which it runs launch `j`, before its box is applied.
  [[nodiscard]] Box3 region(int j, const Box3& territory) const;
};

struct Machine;

/// Makes passes from one chain, which must outlive it and them. While a pass is alive, the chain
/// must not change. Between passes, the origins of its versions may.
class PassBuilder {
 public:
  explicit PassBuilder(const Chain& chain);

  [[nodiscard]] const Chain& chain() const { return *chain_; }

  /// Empty if these launches cannot share a pass, which for a single launch is so only if it cannot
  /// be streamed along that axis.
  /// Given a machine, it fuses the steps for which that pays there.
  [[nodiscard]] std::optional<Pass> build(int first, int count, bool streamed,
                                          const Machine* fusing = nullptr, int along = 0) const;

 private:
  const Chain* chain_;
  std::vector<int> last_reader_;
  std::vector<int> repeats_;
};

}  // namespace spillway::detail::plan
