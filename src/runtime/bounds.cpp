#include "runtime/bounds.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace spillway::detail {

BoundsError out_of_reach(const Record& record, const Stray& stray) {
  const int argument = record.uses[stray.array].argument;
  const auto listed = std::ranges::count(record.uses, argument, &Record::Use::argument);
  const int axes = record.uses[0].version().family->partition.axes();
  if (stray.component < 0 || stray.component >= listed) {
    return BoundsError{concat('"', record.call.name, "\" reads outside its list: at the cell ",
                              describe_cell(stray.cell, axes), " it reads component ",
                              stray.component, " of its array ", argument, ", which has ", listed,
                              '.')};
  }
  const Record::Use& use = record.uses[stray.array + stray.component];
  const Stencil stencil = use.stencil.value_or(Stencil{});
  std::string declared;
  for (int axis = 0; axis < axes; ++axis) {
    declared +=
        concat(axis > 0 ? ", " : "", -stencil.reach.below[axis], " to ", stencil.reach.above[axis]);
  }
  const Index3 offset{stray.offset[0], stray.offset[1], stray.offset[2]};
  return BoundsError{concat(
      '"', record.call.name, "\" reads outside its reach: at the cell ",
      describe_cell(stray.cell, axes), " it reads the offset ", describe_cell(offset, axes),
      " of its array ", use.argument, listed > 1 ? concat(", component ", stray.component) : "",
      " (", describe(use.input->extent, axes), " cells", use.input->label.empty() ? "" : ", ",
      use.input->label, ").\nIt declares the offsets (", declared, ')',
      stencil.corners || axes == 1 ? "" : ", along one axis at a time",
      ". Widen the reach, or mend the offset.")};
}

}  // namespace spillway::detail
