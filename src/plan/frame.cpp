#include "plan/frame.hpp"

#include <algorithm>

namespace spillway::detail::plan {
namespace {

/// Eight cells make whole sectors of GPU memory, and four whole packs. Short rows would waste too
/// much for either.
std::int64_t row_multiple(const Frame& frame, const Partition& partition) {
  const std::int64_t cells = partition.widest(frame.extent)[partition.axes() - 1];
  if (!frame.aligned || cells < 32) return 1;
  return cells < 128 ? 4 : 8;
}

Box3 stored_box(const Frame& frame, const Partition& partition, const Box3& share) {
  const Box3 padded = grow({{}, frame.extent}, frame.padding);
  Box3 box = grow(share, frame.halo.depth);
  for (int axis = 0; axis < 3; ++axis) {
    if (frame.halo.wraps[axis]) continue;
    box.lo[axis] = std::max(box.lo[axis], padded.lo[axis]);
    box.hi[axis] = std::min(box.hi[axis], padded.hi[axis]);
  }
  const int last = partition.axes() - 1;
  const std::int64_t multiple = row_multiple(frame, partition);
  box.lo[last] = floor_divide(box.lo[last], multiple) * multiple;
  box.hi[last] = round_up(box.hi[last], multiple);
  return box;
}

}  // namespace

void Halo::include(const Halo& other) {
  depth = larger(depth, other.depth);
  for (int axis = 0; axis < 3; ++axis) wraps[axis] = wraps[axis] || other.wraps[axis];
}

Box3 Halo::around(const Box3& share, const Index3& extent) const {
  if (share.empty()) return {};
  Box3 box = grow(share, depth);
  for (int axis = 0; axis < 3; ++axis) {
    if (wraps[axis]) continue;
    box.lo[axis] = std::max<std::int64_t>(box.lo[axis], 0);
    box.hi[axis] = std::min(box.hi[axis], extent[axis]);
  }
  return box;
}

void Frame::include(const Frame& other) {
  extent = larger(extent, other.extent);
  halo.include(other.halo);
  padding = larger(padding, other.padding);
  aligned = aligned || other.aligned;
}

Box3 Frame::box(const Partition& partition, const Box3& territory) const {
  const Box3 share = share_of(territory, extent);
  return share.empty() ? Box3{} : stored_box(*this, partition, share);
}

Index3 Frame::largest(const Partition& partition) const {
  return largest(partition, partition.widest(extent));
}

Index3 Frame::largest(const Partition& partition, const Index3& share) const {
  Index3 widths = extents(grow({{}, share}, halo.depth));
  widths[partition.axes() - 1] += 2 * (row_multiple(*this, partition) - 1);
  const Box3 whole = stored_box(*this, partition, {{}, extent});
  for (int axis = 0; axis < 3; ++axis) widths[axis] = std::min(widths[axis], whole.extent(axis));
  return widths;
}

Box3 GuestFrame::box(const Box3& share, const Halo& around,
                     const std::array<bool, 3>& ghosted) const {
  if (share.empty() || span.empty()) return {};
  Box3 cells = cells_in(map, grow(share, around.depth));
  for (int own = 0; own < 3; ++own) {
    if (map[own].from == none || !ghosted[map[own].from]) {
      cells.lo[own] = span.lo[own];
      cells.hi[own] = span.hi[own];
    } else if (!wraps(around, own)) {
      cells = planes(cells, span.lo[own], span.hi[own], own);
    }
  }
  return cells.empty() ? Box3{} : cells;
}

Index3 GuestFrame::largest(const Index3& widths, const std::array<bool, 3>& ghosted) const {
  Index3 most = extents(span);
  for (int own = 0; own < 3; ++own) {
    const auto [from, times, over, plus] = map[own];
    if (from == none || !ghosted[from]) continue;
    const auto cells = divide_up<std::int64_t>(
        (widths[from] + halo.depth.below[from] + halo.depth.above[from]) * times, over);
    most[own] = wraps(halo, own) ? cells : std::min(most[own], cells);
  }
  return most;
}

}  // namespace spillway::detail::plan
