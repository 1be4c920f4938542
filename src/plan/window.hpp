#pragma once

// How much device memory a pass takes on one rank, and in which tiles it runs there.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/slot_size.hpp"
#include "plan/pass.hpp"

namespace spillway::detail::plan {

/// What a machine is like, as far as cuts and tiles depend on it. Rates are in bytes a second, and
/// rough: they steer choices that affect only speed.
struct Machine {
  std::uint64_t device_bytes = 0;
  std::uint64_t host_bytes = 0;
  std::size_t granularity = 1;  ///< Rings, and large buffers, come in multiples of this.
  double device_rate = 1;       ///< Read plus written.
  double operation_rate = 1;    ///< Floating-point instructions a second.
  double bus_rate = 1;          ///< Each way, with both ways busy.
  double disk_rate = 1;
  double network_rate = 1;  ///< Of the ghosts of a pass in core.
  double launch_seconds = 0;
  std::optional<std::int64_t> tile_planes{};
  std::optional<int> pass_launches{};
  std::optional<int> stream_axis{};
  std::size_t page_bytes = 1;  ///< Of stores.
  /// Each rank's device budget, if some have clearly more than `device_bytes`.
  std::vector<std::uint64_t> budgets{};
  double shared_rate = 1;  ///< Of shared memory, which bounds fused steps.
  int shared_bytes = 0;    ///< The most that a block can have.
  int multiprocessors = 0;
  double host_network_rate = 1;  ///< Of ghosts that go through the host.
  bool links_devices = false;    ///< In core they do not.
  bool free_files = false;       ///< For a forecast, which cannot know the speed of the files.
};

/// What `Machine::bus_rate` is of the measured rate. A burst flatters a link that others share, and
/// a pass that is too short loses more than one that is too long.
inline constexpr double sustained_bus_share = 0.75;

/// Tables and accumulators start at multiples of this.
inline constexpr std::size_t small_alignment = 256;

/// The upload of tile `t` starts after the launches of tile `t - 2` and the download of `t - 3`.
/// The launches of tile `t` start after its upload and the download of `t - 2`.
inline constexpr int upload_after_compute = 2;
inline constexpr int upload_after_download = 3;
inline constexpr int compute_after_download = 2;

struct Window {
  /// Planes in a tile. In core there is one tile, and this bounds the calls that use workspace.
  std::int64_t tile = 0;
  std::vector<SlotSize> slots;
  std::size_t extra_bytes = 0;  ///< Tables, accumulators and workspace, in one buffer.
  std::size_t lent_bytes = 0;
  /// If a frame is streamed along a later axis than its first, the extent on that axis that its
  /// slots' strides are those of. The family's frame comes first, and then the guests'.
  std::vector<std::int64_t> rows{};

  [[nodiscard]] std::uint64_t bytes() const;
};

/// What a buffer of `bytes` counts against the budget.
[[nodiscard]] std::size_t buffer_bytes(std::size_t bytes, std::size_t granularity);

[[nodiscard]] std::size_t workspace_bytes(const WorkspaceSize& size, const Index3& tile, int axes);

/// The window of `tile` planes, for a frame with the extents `frame`.
[[nodiscard]] Window size_window(const Pass& pass, const Index3& frame, std::int64_t tile,
                                 std::size_t granularity);

/// The fastest window within the machine's budget. Empty if even one plane at a time is too much.
[[nodiscard]] std::optional<Window> fit_window(const Pass& pass, const Index3& frame,
                                               const Machine& machine);

/// The tiles in which the owner of `territory` gets through a pass, which must outlive them.
class Tiles {
 public:
  Tiles(const Pass& pass, const Box3& territory, std::int64_t tile);

  [[nodiscard]] std::int64_t count() const { return count_; }

  /// The first plane that something with `lag` handles on tile `t`.
  [[nodiscard]] std::int64_t plane(std::int64_t t, std::int64_t lag) const {
    return origin_ + t * tile_ - lag;
  }

  [[nodiscard]] Box3 part(const Box3& box, std::int64_t t, std::int64_t lag) const {
    return planes(box, plane(t, lag), plane(t + 1, lag), pass_->axis);
  }

  /// Those of the cells `box` of version `v` that are written on tile `t`, if they stand at
  /// `box + by`.
  [[nodiscard]] Box3 cells(int v, const Box3& box, std::int64_t t, const Index3& by = {}) const;

 private:
  const Pass* pass_;
  std::int64_t origin_ = 0;
  std::int64_t tile_ = 1;
  std::int64_t count_ = 0;
};

}  // namespace spillway::detail::plan
