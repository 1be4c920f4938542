#include "api/make_records.hpp"

#include <algorithm>

#include "api/engine.hpp"
#include "base/text.hpp"

namespace spillway::detail {
namespace {

/// True if a launch on `box` leaves none of the old cells of what `access` writes.
bool replaces_all(const Access& access, const Box3& box) {
  const Box3 all{{}, access.array->extent()};
  if (access.mode != Mode::write) return false;
  if (!access.map) return covers(box, all);
  return std::ranges::all_of(*access.map, [](const AxisMap& axis) { return axis.times == 1; }) &&
         covers(plan::image_of(*access.map, box), all);
}

void place(Record& launch, const Anchor& anchor) {
  launch.family = anchor.family;
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (((launch.call.whole_axes >> axis) & 1U) != 0)
      launch.whole_axes |= 1U << anchor.positions[axis].from;
  }
  anchor.family->kept_whole |= launch.whole_axes;
  if (launch.call.fills_edges && !launch.call.any_axis) launch.whole_axes |= 2U;
  if (std::ranges::none_of(launch.uses, [](auto& use) { return use.mapped || use.guest; })) return;
  launch.anchoring = std::make_shared<Anchoring>(Anchoring{anchor.extent, anchor.positions});
  launch.call.past_faces = false;
  launch.call.fusion = nullptr;
}

}  // namespace

std::vector<Record> make_records(Call call, const Box3& box, const Anchor& anchor) {
  const std::vector<Access> arrays = std::move(call.arrays);
  const bool checks_bounds = arrays[0].array->engine()->options().check_bounds.value_or(false);
  std::vector<Record> records;
  Record launch;
  launch.call = std::move(call);
  launch.call.box = box.empty() ? Box3{} : box;
  launch.checked = checks_bounds && !launch.call.fills_edges;
  launch.uses.reserve(arrays.size());

  const bool may_spill =
      std::ranges::all_of(arrays, [](auto& a) { return a.array->version()->may_spill; });
  for (const Access& access : arrays) {
    const std::shared_ptr<Version>& old = access.array->version();
    Record::Use& use = launch.uses.emplace_back(Record::Use{old, nullptr, access.stencil});
    use.argument = access.argument;
    use.mapped = access.map.has_value();
    use.guest = anchor.guest_for(access);
    if (!access.constants.empty()) {
      auto& tables = launch.call.tables;
      if (tables.empty() || tables.back() != access.constants) tables.push_back(access.constants);
      use.constants = static_cast<int>(tables.size()) - 1;
    }
    if (access.mode == Mode::read) continue;
    use.output = pending_successor(*old);
    use.output->may_spill = may_spill;
    if (checks_bounds) use.output->label = fmt::format("written by \"{}\"", launch.call.name);
    if (replaces_all(access, box)) {
      use.input = nullptr;
    } else if (old->pending_saves > 0 ||
               std::ranges::count(arrays, access.array, &Access::array) > 1) {
      // The old cells are still wanted, so the launch works in place on a copy.
      use.input = old->successor();
      records.push_back(make_reading(Record::Kind::copy, launch.call.name, old));
      records.back().uses.push_back({nullptr, use.input});
    }
  }
  place(launch, anchor);
  for (std::size_t k = 0; k < arrays.size(); ++k) {
    if (arrays[k].mode == Mode::read) continue;
    *arrays[k].target = Handle(arrays[k].array->engine(), launch.uses[k].output);
  }
  records.push_back(std::move(launch));
  return records;
}

Promise append(const std::shared_ptr<Engine>& engine, std::vector<Record> records) {
  Promise promise{engine, nullptr};
  for (Record& each : records) promise.outcome = engine->append(std::move(each));
  return promise;
}

std::shared_ptr<Version> pending_successor(const Version& old) {
  std::shared_ptr<Version> version = old.successor();
  version->pending = true;
  return version;
}

Handle read_from(const std::shared_ptr<Engine>& engine, int axes, const Index3& extent,
                 std::size_t cell_bytes, std::function<void(const Box3&, std::byte*)> reader) {
  Handle array = Handle::blank(engine, axes, extent, cell_bytes, {});
  array.version()->origin = plan::Origin::new_file;
  array.version()->home = Home(Source(std::move(reader)));
  return array;
}

}  // namespace spillway::detail
