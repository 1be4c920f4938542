#include "plan/interior.hpp"

namespace spillway::detail::plan {
namespace {

constexpr std::int64_t far = std::int64_t{1} << 60U;
constexpr Box3 everywhere{{-far, -far, -far}, {far, far, far}};

/// `part`, without an end on the sides where nothing of `whole` lies beyond it.
Box3 opened(Box3 part, const Box3& whole) {
  if (whole.empty()) return everywhere;
  if (part.empty()) return {};
  for (int axis = 0; axis < 3; ++axis) {
    if (part.lo[axis] <= whole.lo[axis]) part.lo[axis] = -far;
    if (part.hi[axis] >= whole.hi[axis]) part.hi[axis] = far;
  }
  return part;
}

Box3 shrunk(const Box3& box, const Index3& low, const Index3& high) {
  return grow(box, {negate(low), negate(high)});
}

}  // namespace

std::vector<Box3> interiors(const Pass& pass, const Box3& territory, std::int64_t whole_until) {
  const Box3 share = share_of(territory, pass.frame.extent);
  std::vector<Box3> known(pass.versions.size(), everywhere);
  std::vector<Box3> free(pass.slots.size(), everywhere);
  for (int v = 0; v < std::ssize(pass.versions); ++v) {
    if (pass.versions[v].writer != none || pass.version(v).origin != Origin::stored) continue;
    if (pass.versions[v].guest != none) {  // All its cells come in the first wave.
      if (whole_until == share.lo[0]) free[pass.versions[v].slot] = known[v] = {};
      continue;
    }
    const Box3 needed = pass.needed(v, territory);
    Box3 whole = opened(planes(needed, share.lo[0], whole_until), needed);
    // Where there are no ghosts on axis 0, its first planes may read its last.
    if (!pass.ghosted[0] && whole_until < needed.hi[0]) whole = planes(whole, share.lo[0], far);
    free[pass.versions[v].slot] = known[v] = whole;  // Ghosts arrive later in the other cells.
  }

  std::vector<Box3> boxes;
  for (int j = 0; j < pass.size(); ++j) {
    const std::vector<PassOperand>& operands = pass.launches[j].operands;
    Box3 inner = everywhere;
    for (const PassOperand& operand : operands) {
      if (operand.input != none) {
        inner = intersect(inner,
                          shrunk(known[operand.input], operand.reach.below, operand.reach.above));
      }
      if (operand.output != none)
        inner = intersect(inner, free[pass.versions[operand.output].slot]);
    }
    boxes.push_back(intersect(inner, pass.region(j, territory)));
    for (const PassOperand& operand : operands) {
      if (operand.output != none) known[operand.output] = inner;
      Box3& slot = free[pass.versions[std::max(operand.input, operand.output)].slot];
      slot = intersect(slot, shrunk(inner, operand.reach.above, operand.reach.below));
    }
  }
  return boxes;
}

}  // namespace spillway::detail::plan
