#pragma once

#include <algorithm>
#include <vector>

#include "support/dice.hpp"

namespace spillway::test {

inline Box<3> some_box(Dice& dice) {
  Box<3> box;
  for (int axis = 0; axis < 3; ++axis) {
    box.lo[axis] = dice.between(-4, 4);
    box.hi[axis] = box.lo[axis] + dice.between(0, 7);
  }
  return box;
}

/// True if each cell of `whole`, and no other, is in exactly one part.
inline bool tile_exactly(const std::vector<Box<3>>& parts, const Box<3>& whole) {
  std::int64_t volume = 0;
  for (const Box<3>& part : parts) volume += part.volume();
  bool exact = volume == whole.volume();
  each_cell(whole, [&](const Index<3>& cell) {
    exact = exact &&
            std::ranges::any_of(parts, [&](const Box<3>& part) { return part.contains(cell); });
  });
  return exact;
}

}  // namespace spillway::test
