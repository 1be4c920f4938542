#include "exec/bounds.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace spillway::detail {

BoundsError out_of_reach(const Record& record, const Stray& stray) {
  const int argument = record.uses[stray.array].argument;
  const auto listed = std::ranges::count(record.uses, argument, &Record::Use::argument);
  const int axes = record.uses[stray.array].version().axes();
  if (stray.component < 0 || stray.component >= listed) {
    return BoundsError{fmt::format(
        "\"{}\" reads outside its list: at the cell {} it reads component {} of its array {}, "
        "which has {}.",
        record.call.name, describe_cell(stray.cell, axes), stray.component, argument, listed)};
  }
  const Record::Use& use = record.uses[stray.array + stray.component];
  const Stencil stencil = use.stencil.value_or(Stencil{});
  std::string declared;
  for (int axis = 0; axis < axes; ++axis) {
    declared += fmt::format("{}{} to {}", axis > 0 ? ", " : "", -stencil.reach.below[axis],
                            stencil.reach.above[axis]);
  }
  const Index3 offset{stray.offset[0], stray.offset[1], stray.offset[2]};
  return BoundsError{fmt::format(
      "\"{}\" reads outside its reach: at the cell {} it reads the offset {} of its array {}{} ({} "
      "cells{}{}).\nIt declares the offsets ({}){}. Widen the reach, or mend the offset.",
      record.call.name, describe_cell(stray.cell, axes), describe_cell(offset, axes), use.argument,
      listed > 1 ? fmt::format(", component {}", stray.component) : "",
      describe(use.input->extent, axes), use.input->label.empty() ? "" : ", ", use.input->label,
      declared, stencil.corners || axes == 1 ? "" : ", along one axis at a time")};
}

}  // namespace spillway::detail
