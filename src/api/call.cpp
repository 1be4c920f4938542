#include "spillway/detail/host/call.hpp"

#include <algorithm>
#include <span>

#include "api/check_call.hpp"
#include "api/copy.hpp"
#include "api/engine.hpp"
#include "api/make_records.hpp"
#include "base/text.hpp"
#include "exec/read_back.hpp"
#include "spillway/access.hpp"
#include "spillway/fetch.hpp"

namespace spillway::detail {

namespace {

Promise known(const Handle& array, std::vector<Word> words) {
  return {array.engine(), std::make_shared<Outcome>(Outcome{true, std::move(words)})};
}

}  // namespace

const std::vector<Word>& Promise::await() const {
  if (!outcome) throw UsageError("a future is used that is moved from");
  engine->run_until(*outcome);
  return outcome->words;
}

Promise record(Call call) {
  const std::shared_ptr<Engine> engine = call.arrays.front().array->engine();
  if (call.axes == 0) call.axes = call.arrays.front().array->version()->axes();
  engine->make_room_to_record();
  const Box3 box = checked_box(call);
  const Anchor anchor = choose_anchor(call, box);
  if (anchor.family->cuts(call.whole_axes)) return record_on_whole_lines(std::move(call), box);
  return append(engine, make_records(std::move(call), box, anchor));
}

Handle make_result(const Call& call, const std::optional<Index3>& extent, std::size_t cell_bytes) {
  const Index3 cells = extent ? *extent : natural_extent(call);
  auto like = std::ranges::find_if(call.arrays, [](const Access& access) { return !access.map; });
  if (like == call.arrays.end()) like = call.arrays.begin();
  if (like->array->version()->axes() == call.axes) return like->array->sibling(cells, cell_bytes);
  return Handle::blank(like->array->engine(), call.axes, cells, cell_bytes, {});
}

Promise record_sample(const Handle& array, const std::vector<Index3>& cells) {
  const std::shared_ptr<Version>& version = array.version();
  const int axes = version->family->partition.axes();
  const std::size_t words = cells.size() * divide_up(version->cell_bytes, sizeof(Word));
  if (cells.size() > max_table_bytes / 32 || words > max_table_bytes) {
    throw UsageError("a sample is limited to 524,288 cells and 128 MiB");
  }
  for (const Index3& cell : cells) {
    if (Box3{{}, version->extent}.contains(cell)) continue;
    throw UsageError(fmt::format("the sampled cell {} is outside the array of {} cells",
                                 describe_cell(cell, axes), describe(version->extent, axes)));
  }
  if (cells.empty()) return known(array, {});

  Engine& engine = *array.engine();
  engine.make_room_to_record();
  if (engine.executor().can_read_back(*version))
    return known(array, read_back(engine.comm(), engine.tiers(), *version, cells));
  Record sample = make_reading(Record::Kind::sample, "sample", version);
  sample.points = std::make_shared<std::vector<Point>>(sorted_points(cells));
  const auto bytes = std::as_bytes(std::span(*sample.points));
  sample.call.tables.emplace_back(bytes.begin(), bytes.end());
  sample.call.words = words;  // Only a cell's owner writes its words, so adding them is exact.
  return {array.engine(), engine.append(std::move(sample))};
}

Promise record_fetch(const Handle& array, const Box3& box, const Index3& step) {
  const std::shared_ptr<Version>& version = array.version();
  if (!covers({{}, version->extent}, box)) {
    throw UsageError(fmt::format("a fetched box is not inside its array of {} cells",
                                 describe(version->extent, version->family->partition.axes())));
  }
  Record fetch = make_reading(Record::Kind::save, "fetch", version);
  fetch.call.box = box;
  fetch.sink.hyperslab = std::make_shared<Hyperslab>(box, step, version->cell_bytes);
  if (box.empty()) return known(array, {});
  Engine& engine = *array.engine();
  engine.make_room_to_record();
  if (engine.executor().can_read_back(*version)) {
    return known(array, read_back(engine.comm(), engine.tiers(), *version,
                                  std::move(*fetch.sink.hyperslab)));
  }
  return {array.engine(), engine.append(std::move(fetch))};
}

}  // namespace spillway::detail
