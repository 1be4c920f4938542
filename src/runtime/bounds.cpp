#include "runtime/bounds.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace spillway::detail {

BoundsError out_of_reach(const Record& record, const Stray& stray) {
  const Record::Use& use = record.uses[stray.array];
  const int axes = use.input->family->partition.axes();
  const auto list = std::ranges::equal_range(record.uses, use.argument, {}, &Record::Use::argument);
  const Stencil stencil = use.stencil.value_or(Stencil{});
  std::string declared;
  for (int axis = 0; axis < axes; ++axis) {
    declared +=
        concat(axis > 0 ? ", " : "", -stencil.reach.below[axis], " to ", stencil.reach.above[axis]);
  }
  const Index3 offset{stray.offset[0], stray.offset[1], stray.offset[2]};
  return BoundsError{concat('"', record.call.name, "\" reads outside its reach: at the cell ",
                            describe_cell(stray.cell, axes), " it reads the offset ",
                            describe_cell(offset, axes), " of its array ", use.argument,
                            list.size() > 1 ? concat(", component ", &use - list.data()) : "", " (",
                            describe(use.input->extent, axes), " cells",
                            use.input->label.empty() ? "" : ", ", use.input->label,
                            ").\nIt declares the offsets (", declared, ')',
                            stencil.corners || axes == 1 ? "" : ", along one axis at a time",
                            ". Widen the reach, or mend the offset.")};
}

}  // namespace spillway::detail
