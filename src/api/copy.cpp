#include "spillway/copy.hpp"

#include <map>

#include "api/copy.hpp"
#include "api/engine.hpp"
#include "api/make_records.hpp"
#include "base/text.hpp"

namespace spillway::detail {
namespace {

/// Axis `k` of `to` is axis `order[k]` of `from`.
void copy_into(Handle& to, const Handle& from, const Index3& order = {0, 1, 2}) {
  to.engine()->make_room_to_record();
  IndexMap map;
  for (int axis = 0; axis < 3; ++axis) map[order[axis]].from = axis;
  Call call;
  call.name = map == plan::same_cells ? "copy" : "transpose";
  call.arrays = {{&from, nullptr, Mode::read, 1, {}, {}, map},
                 {&to, &to, Mode::write, 2, {}, {}, {}}};
  std::vector<Record> records =
      make_records(std::move(call), {{}, to.extent()}, {to.version()->family, to.extent()});
  records.back().kind = Record::Kind::copy;
  append(to.engine(), std::move(records));
}

Handle blank_like(const Handle& array, const Layout& layout) {
  const Version& version = *array.version();
  return Handle::blank(array.engine(), version.axes(), version.extent, version.cell_bytes, layout);
}

}  // namespace

Handle record_copy(const Handle& from, const Index3& order, const Layout* layout) {
  const Version& version = *from.version();
  Index3 extent = version.extent;
  unsigned named = 0;
  for (int axis = 0; axis < version.axes(); ++axis) {
    if (order[axis] < 0 || order[axis] >= version.axes() || (named >> order[axis] & 1U) != 0) {
      throw UsageError(
          fmt::format("transpose has the order {}, but needs each axis from 0 to {} once",
                      describe_cell(order, version.axes()), version.axes() - 1));
    }
    named |= 1U << order[axis];
    extent[axis] = version.extent[order[axis]];
  }
  Handle to = layout != nullptr ? Handle::blank(from.engine(), version.axes(), extent,
                                                version.cell_bytes, *layout)
                                : from.sibling(extent, version.cell_bytes);
  copy_into(to, from, order);
  return to;
}

Promise record_on_whole_lines(Call call, const Box3& box) {
  std::map<const Handle*, Handle> twins;
  std::vector<std::pair<Handle*, Handle*>> outputs;
  Handle first;  // Of the family that they all go to.
  for (Access& access : call.arrays) {
    if (access.map) continue;
    const Handle& array = *access.array;
    if (first.empty()) first = blank_like(array, keeping_whole(call.whole_axes));
    Handle& twin = twins[&array];
    // The copy back from one such launch is dropped, if only the next one wants it.
    const std::shared_ptr<Version> known = array.version()->twin.lock();
    if (twin.empty() && known && known->family == first.version()->family) {
      twin = Handle(array.engine(), known);
    } else if (twin.empty()) {
      twin = first.sibling(array.extent(), array.version()->cell_bytes);
      copy_into(twin, array);
      array.version()->twin = twin.version();
    }
    if (access.target != nullptr) outputs.emplace_back(std::exchange(access.target, &twin), &twin);
    access.array = &twin;
  }
  const Anchor anchor = choose_anchor(call, box);
  Promise promise = append(first.engine(), make_records(std::move(call), box, anchor));
  for (const auto& [array, twin] : outputs) {
    copy_into(*array, *twin);
    array->version()->twin = twin->version();
  }
  return promise;
}

}  // namespace spillway::detail
