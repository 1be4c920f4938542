#include "spillway/detail/call.hpp"

#include <span>

#include "base/text.hpp"
#include "runtime/engine.hpp"
#include "runtime/read_back.hpp"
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
  for (Record& each : make_records(std::move(call), *promise.engine)) {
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
    throw UsageError(concat("the sampled cell ", describe_cell(cell, axes),
                            " is outside the array of ", describe(version->extent, axes),
                            " cells"));
  }
  if (cells.empty()) return known(array, {});

  array.engine()->make_room_to_record();
  Resources& resources = array.engine()->resources();
  if (rests_off_device(resources, *version))
    return known(array, read_back(resources, *version, cells));
  Record sample = make_reading(Record::Kind::sample, "sample", version);
  const auto bytes = std::as_bytes(std::span(cells));
  sample.call.tables.emplace_back(bytes.begin(), bytes.end());
  sample.call.words = words;  // Only a cell's owner writes its words, so adding them is exact.
  return {array.engine(), array.engine()->append(std::move(sample))};
}

Promise record_fetch(const Handle& array, const Box3& box, const Index3& step) {
  const std::shared_ptr<Version>& version = array.version();
  if (!covers({{}, version->extent}, box)) {
    throw UsageError(concat("a fetched box is not inside its array of ",
                            describe(version->extent, version->family->partition.axes()),
                            " cells"));
  }
  Record fetch = make_reading(Record::Kind::save, "fetch", version);
  fetch.call.box = box;
  fetch.sink.excerpt = std::make_shared<Excerpt>(box, step, version->cell_bytes);
  if (box.empty()) return known(array, {});
  array.engine()->make_room_to_record();
  Resources& resources = array.engine()->resources();
  if (rests_off_device(resources, *version)) {
    return known(array, read_back(resources, *version, std::move(*fetch.sink.excerpt)));
  }
  return {array.engine(), array.engine()->append(std::move(fetch))};
}

}  // namespace spillway::detail
