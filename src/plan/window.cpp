#include "plan/window.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/strided.hpp"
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

/// Those of the frame `guest`, which has the extents `frame`.
void size_slots(const Pass& pass, int guest, const Index3& frame, std::size_t granularity,
                Window& window) {
  const IndexMap& map = guest == none ? same_cells : pass.guests[guest].map;
  const int axis = pass.streamed ? own_axis(map, pass.axis) : none;
  const auto planes_in_use = [&](const Slot& slot) {
    const std::int64_t in_flight = 1 + (slot.uploaded ? 1 : 0) + (slot.downloaded ? 1 : 0);
    return divide_up<std::int64_t>(
        (in_flight * window.tile + slot.trail - slot.lead) * map[axis].times, map[axis].over);
  };
  std::int64_t& rows = window.rows.emplace_back();
  if (axis > 0) {
    // The length of the rings is a stride, so they all have that of the longest.
    for (const Slot& slot : pass.slots) {
      if (slot.guest == guest) rows = std::max(rows, planes_in_use(slot));
    }
    const int axes = (guest == none ? pass.partition() : *pass.guests[guest].partition).axes();
    rows = std::min(frame[axis], round_up<std::int64_t>(rows, axis == axes - 1 ? 8 : 1));
  }
  for (std::size_t s = 0; s < pass.slots.size(); ++s) {
    const Slot& slot = pass.slots[s];
    if (slot.guest != guest) continue;
    const std::size_t whole =
        buffer_bytes(Dense{{{}, frame}, slot.cell_bytes}.bytes(), granularity);
    window.slots[s] = {whole, false};
    if (axis == none) continue;
    Index3 kept = frame;
    kept[axis] = axis == 0 ? planes_in_use(slot) : rows;
    const std::size_t ring = round_up(Dense{{{}, kept}, slot.cell_bytes}.bytes(), granularity);
    if (axis == 0 ? ring < whole : rows < frame[axis]) window.slots[s] = {ring, true};
  }
}

}  // namespace

std::uint64_t Window::bytes() const {
  std::uint64_t total = extra_bytes + lent_bytes;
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
  const int axes = pass.partition().axes();
  Window window{.tile = tile, .slots = std::vector<SlotSize>(pass.slots.size())};
  size_slots(pass, none, frame, granularity, window);
  for (int guest = 0; guest < std::ssize(pass.guests); ++guest) {
    size_slots(pass, guest, pass.guests[guest].largest(frame, pass.ghosted), granularity, window);
  }
  Index3 call = frame;
  call[pass.axis] = std::min(tile, frame[pass.axis]);
  window.extra_bytes =
      buffer_bytes(pass.small_bytes + workspace_bytes(pass.workspace, call, axes), granularity);
  window.lent_bytes = pass.workspace.lent;
  return window;
}

std::optional<Window> fit_window(const Pass& pass, const Index3& frame, const Machine& machine) {
  const auto sized = [&](std::int64_t tile) {
    return size_window(pass, frame, tile, machine.granularity);
  };
  const auto fits = [&](std::int64_t tile) { return sized(tile).bytes() <= machine.device_bytes; };
  const std::int64_t whole = std::max<std::int64_t>(frame[pass.axis], 1);
  if (pass.needs_whole(pass.axis)) return fits(whole) ? std::optional(sized(whole)) : std::nullopt;
  if (!fits(1)) return std::nullopt;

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

Tiles::Tiles(const Pass& pass, const Box3& territory, std::int64_t tile) : pass_(&pass) {
  origin_ = std::numeric_limits<std::int64_t>::max();
  std::int64_t end = std::numeric_limits<std::int64_t>::min();
  const auto include = [&](const Box3& box, std::int64_t lag) {
    if (box.empty()) return;
    origin_ = std::min(origin_, box.lo[pass.axis] + lag);
    end = std::max(end, box.hi[pass.axis] + lag);
  };
  for (int j = 0; j < pass.size(); ++j) include(pass.region(j, territory), pass.launches[j].lag);
  for (int v = 0; v < std::ssize(pass.versions); ++v) {
    if (pass.versions[v].writer != none || pass.streamed_axis(v) == none) continue;
    include(positions_of(pass.map_of(v), pass.needed(v, territory)), pass.versions[v].lag);
  }
  if (end <= origin_) {
    origin_ = 0;
    return;
  }
  tile_ = pass.streamed ? tile : end - origin_;
  count_ = divide_up(end - origin_, tile_);
}

Box3 Tiles::cells(int v, const Box3& box, std::int64_t t, const Index3& by) const {
  const int own = pass_->streamed_axis(v);
  if (own == none) return t == 0 ? box : Box3{};
  const auto first = [&](std::int64_t tile) {
    return first_cell(pass_->map_of(v)[own], plane(tile, pass_->versions[v].lag)) - by[own];
  };
  return planes(box, first(t), first(t + 1), own);
}

}  // namespace spillway::detail::plan
