#include "spillway/detail/host/call.hpp"

#include <span>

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
  Promise promise{call.arrays.front().array->engine(), nullptr};
  promise.engine->make_room_to_record();
  const CallRules rules{promise.engine->executor().runs_on_gpu(),
                        promise.engine->options().check_bounds.value_or(false)};
  for (Record& each : make_records(std::move(call), rules)) {
    promise.outcome = promise.engine->append(std::move(each));
  }
  return promise;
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
    return known(array, read_back(engine.comm(), engine.tiers().threads, *version, cells));
  Record sample = make_reading(Record::Kind::sample, "sample", version);
  const auto bytes = std::as_bytes(std::span(cells));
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
    return known(array, read_back(engine.comm(), engine.tiers().threads, *version,
                                  std::move(*fetch.sink.hyperslab)));
  }
  return {array.engine(), engine.append(std::move(fetch))};
}

}  // namespace spillway::detail
