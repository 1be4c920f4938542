#include "api/anchor.hpp"

#include <algorithm>

#include "api/engine.hpp"
#include "base/text.hpp"

namespace spillway::detail {
namespace {

IndexMap map_of(const Access& access) { return access.map.value_or(plan::same_cells); }

/// True if each position has a cell of its own, along the same axes.
bool is_one_to_one(const IndexMap& map) {
  for (int axis = 0; axis < 3; ++axis) {
    if (map[axis].from != axis || map[axis].over != 1) return false;
  }
  return true;
}

/// Every cell of a guest that is written must stand at a position that some rank owns.
bool holds_outputs(const Anchor& anchor, const Call& call) {
  return std::ranges::all_of(call.arrays, [&](const Access& access) {
    const auto guest = access.mode == Mode::read ? nullptr : anchor.guest_for(access);
    return !guest || covers({{}, anchor.extent},
                            plan::positions_of(guest->map, {{}, access.array->extent()}));
  });
}

}  // namespace

std::shared_ptr<const plan::Guest> Anchor::guest_for(const Access& access) const {
  const bool kin = access.array->version()->family == family;
  if (kin && !access.map && positions == plan::same_cells) return nullptr;
  const IndexMap own = map_of(access);
  const IndexMap map = plan::composed(positions, own);
  if (kin && map == plan::same_cells) return nullptr;
  const bool between = std::ranges::any_of(own, [](const AxisMap& axis) { return axis.over > 1; });
  return std::make_shared<plan::Guest>(plan::Guest{map, between});
}

Anchor choose_anchor(const Call& call, const Box3& box) {
  if (std::ranges::none_of(call.arrays, [](auto& access) { return access.map.has_value(); })) {
    return {call.arrays[0].array->version()->family, call.arrays[0].array->extent()};
  }
  Index3 plain_extent;
  for (const Access& access : call.arrays) {
    if (!access.map) plain_extent = larger(plain_extent, access.array->extent());
  }
  const bool only_reads =
      std::ranges::all_of(call.arrays, [](auto& access) { return access.mode == Mode::read; });
  Anchor best;
  std::pair<std::int64_t, bool> most{-1, false};
  for (const Access& access : call.arrays) {
    const Version& version = *access.array->version();
    const IndexMap map = map_of(access);
    if (!is_one_to_one(map) || (access.map && call.whole_axes != 0)) continue;
    const Anchor anchor{version.family, access.map ? version.extent : plain_extent,
                        plan::inverse(map)};
    const Box3 touched = plan::image_of(map, box);
    const bool written = access.mode != Mode::read;
    const std::int64_t all = Box3{{}, version.extent}.volume();
    const std::int64_t held = written || version.pending ? all : touched.volume();
    // A pass moves all of its anchor, but of a guest only the part that it touches.
    const bool cropped = access.map && held < all / 4;
    if (cropped && only_reads) continue;
    const std::pair weight{cropped ? 0 : held, written};
    if (weight > most && covers({{}, anchor.extent}, touched) && holds_outputs(anchor, call)) {
      most = weight;
      best = anchor;
    }
  }
  if (best.family) return best;
  if (only_reads) return own_anchor(call, box, 0);
  throw UsageError(fmt::format(
      "\"{}\" writes arrays of which none covers all the others, where their mappings put them.\n"
      "Write them in separate launches.",
      call.name));
}

Anchor own_anchor(const Call& call, const Box3& box, unsigned whole) {
  // Passes stream along axis 0 or 1, so the launch's axis 2 comes first if only that is free.
  const int turn = whole == 3 && call.axes == 3 ? 1 : 0;
  Anchor anchor;
  for (int axis = 0; axis < 3; ++axis) {
    anchor.positions[axis] = {(axis + turn) % 3, 1, 1, box.lo[axis]};
    anchor.extent[(axis + turn) % 3] = box.extent(axis);
  }
  anchor.family = call.arrays[0].array->engine()->family_for(call.axes, anchor.extent,
                                                             keeping_whole(whole << turn));
  return anchor;
}

Layout keeping_whole(unsigned whole) {
  Layout layout;
  for (unsigned axis = 0; axis < 3; ++axis)
    layout.ranks[axis] = static_cast<int>((whole >> axis) & 1U);
  return layout;
}

}  // namespace spillway::detail
