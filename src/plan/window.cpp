#include "plan/window.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "plan/cost.hpp"

namespace spillway::detail::plan {
namespace {

/// Kernels go four planes at a step, and a tile of a long line should start on a cache line.
/// Along axis 1, the blocks of fused steps should be full.
std::int64_t tile_multiple(const Pass& pass, std::int64_t tile) {
  if (pass.axis == 1 && pass.partition().axes() == 3 && !pass.fused.empty()) {
    const Launch& steps = pass.fused[0];
    const int stored =
        steps.fusable->sizes.tile_rows() - 2 * steps.steps * steps.fusable->form.radius[1];
    if (tile >= stored) return stored;
  }
  if (tile <= 8) return 1;
  return tile >= 4096 ? 256 : 4;
}

}  // namespace

std::uint64_t Window::bytes() const {
  std::uint64_t total = extra_bytes;
  for (const SlotSize& slot : slots) total += slot.bytes;
  return total;
}

std::size_t buffer_bytes(std::size_t bytes, std::size_t granularity) {
  return round_up(bytes, 2 * bytes > granularity ? granularity : 2 * small_alignment);
}

std::size_t workspace_bytes(const WorkspaceSize& size, const Index3& tile, int axes) {
  std::size_t bytes = size.per_cell;
  for (int axis = 0; axis < axes; ++axis) bytes *= tile[axis] + std::int64_t{2} * size.margin;
  return bytes + size.fixed;
}

Window size_window(const Pass& pass, const Index3& frame, std::int64_t tile,
                   std::size_t granularity) {
  const auto planes_in_use = [tile](const Slot& slot) {
    const std::int64_t in_flight = 1 + (slot.uploaded ? 1 : 0) + (slot.downloaded ? 1 : 0);
    return in_flight * tile + slot.trail - slot.lead;
  };
  const int axes = pass.partition().axes();
  Window window{.tile = tile, .slots = {}, .rows = frame[1]};
  if (pass.axis == 1) {
    // The length of the rings is a stride, so they all have that of the longest.
    std::int64_t longest = 0;
    for (const Slot& slot : pass.slots) longest = std::max(longest, planes_in_use(slot));
    window.rows = std::min(frame[1], round_up<std::int64_t>(longest, axes == 2 ? 8 : 1));
  }
  for (const Slot& slot : pass.slots) {
    const std::size_t pitch = pass.plane_cells(frame) * slot.cell_bytes;
    const std::size_t ring =
        round_up((pass.axis == 0 ? planes_in_use(slot) : window.rows) * pitch, granularity);
    const std::size_t whole = buffer_bytes(frame[pass.axis] * pitch, granularity);
    const bool wraps = pass.axis == 0 ? pass.streamed && ring < whole : window.rows < frame[1];
    window.slots.push_back(wraps ? SlotSize{ring, true} : SlotSize{whole, false});
  }
  Index3 call = frame;
  call[pass.axis] = std::min(tile, frame[pass.axis]);
  window.extra_bytes =
      buffer_bytes(pass.small_bytes + workspace_bytes(pass.workspace, call, axes), granularity);
  return window;
}

std::optional<Window> fit_window(const Pass& pass, const Index3& frame, const Machine& machine) {
  const auto sized = [&](std::int64_t tile) {
    return size_window(pass, frame, tile, machine.granularity);
  };
  const auto fits = [&](std::int64_t tile) { return sized(tile).bytes() <= machine.device_bytes; };
  if (!fits(1)) return std::nullopt;

  const std::int64_t whole = std::max<std::int64_t>(frame[pass.axis], 1);
  std::int64_t tile =
      std::min(whole, machine.tile_planes ? *machine.tile_planes : best_tile(pass, frame, machine));
  if (!fits(tile)) {
    std::int64_t too_large = tile;
    for (tile = 1; tile + 1 < too_large;) {
      const std::int64_t middle = tile + (too_large - tile) / 2;
      (fits(middle) ? tile : too_large) = middle;
    }
  }
  if (!machine.tile_planes && tile < whole) tile -= tile % tile_multiple(pass, tile);
  return sized(tile);
}

Tiles::Tiles(const Pass& pass, const Box3& territory, std::int64_t tile) : axis_(pass.axis) {
  origin_ = std::numeric_limits<std::int64_t>::max();
  std::int64_t end = std::numeric_limits<std::int64_t>::min();
  const auto include = [&](const Box3& box, std::int64_t lag) {
    if (box.empty()) return;
    origin_ = std::min(origin_, box.lo[axis_] + lag);
    end = std::max(end, box.hi[axis_] + lag);
  };
  for (int j = 0; j < pass.size(); ++j) include(pass.region(j, territory), pass.launches[j].lag);
  for (int v = 0; v < std::ssize(pass.versions); ++v) {
    if (pass.versions[v].writer == none) include(pass.needed(v, territory), pass.versions[v].lag);
  }
  if (end <= origin_) {
    origin_ = 0;
    return;
  }
  tile_ = pass.streamed ? tile : end - origin_;
  count_ = divide_up(end - origin_, tile_);
}

}  // namespace spillway::detail::plan
