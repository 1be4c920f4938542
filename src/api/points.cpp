#include "spillway/points.hpp"

#include <algorithm>
#include <cstring>

#include "api/engine.hpp"
#include "api/make_records.hpp"
#include "base/text.hpp"
#include "spillway/access.hpp"

namespace spillway::detail {

struct PointSet {
  std::shared_ptr<const std::vector<Point>> sorted;
  Handle list;  ///< The same as an array, so that a pass uploads it once.
  Box3 bounds;
};

namespace {

/// A launch on `array`, with the list of the points as its second array.
Call call_on(const char* name, const Access& access, const PointSet& points, const Handle& series,
             std::int64_t step) {
  const Handle& array = *access.array;
  if (points.list.engine() != array.engine() || series.engine() != array.engine()) {
    throw UsageError(fmt::format("{} uses arrays or points of two runtimes", name));
  }
  if (&series == &array) throw UsageError(fmt::format("{} uses one array as its own series", name));
  const Index3 extent = series.extent();
  if (extent[1] != std::ssize(*points.sorted)) {
    throw UsageError(fmt::format("{} has {} points, but its series of {} cells has {} columns",
                                 name, points.sorted->size(), describe(extent, 2), extent[1]));
  }
  if (step < 0 || step >= extent[0]) {
    throw UsageError(
        fmt::format("{} is at step {}, but its series has {} rows", name, step, extent[0]));
  }
  const Box3 domain{{}, array.extent()};
  if (!covers(domain, points.bounds)) {
    const Point& point = *std::ranges::find_if(
        *points.sorted, [&](const Point& each) { return !domain.contains(each.cell); });
    const int axes = array.version()->axes();
    throw UsageError(fmt::format("{} has its point {} at {}, outside the array of {} cells", name,
                                 point.number, describe_cell(point.cell, axes),
                                 describe(domain.hi, axes)));
  }
  array.engine()->make_room_to_record();
  Call call;
  call.name = name;
  call.arrays = {access, {&points.list, nullptr, Mode::read, 2, {}, {}, IndexMap{}}};
  return call;
}

std::vector<Record> records_of(Call call, Record::Kind kind, const PointSet& points) {
  const Anchor anchor{call.arrays[0].array->version()->family, call.arrays[0].array->extent()};
  std::vector<Record> records = make_records(std::move(call), {{}, anchor.extent}, anchor);
  records.back().kind = kind;
  records.back().points = points.sorted;
  return records;
}

Box3 row_of(const Handle& series, std::int64_t step) {
  return planes({{}, series.extent()}, step, step + 1);
}

}  // namespace

std::shared_ptr<const PointSet> make_points(Runtime& runtime, const std::vector<Index3>& cells) {
  if (cells.size() > max_points) {
    throw UsageError(
        fmt::format("a set has {} points, past the limit of {}", cells.size(), max_points));
  }
  const auto sorted = std::make_shared<const std::vector<Point>>(sorted_points(cells));
  Box3 all;
  for (const Index3& cell : cells) {
    const auto after = [&](int axis) { return std::min(cell[axis], plan::endless) + 1; };
    const Index3 end = larger({after(0), after(1), after(2)}, {});
    all = bounds(all, {{end[0] - 1, end[1] - 1, end[2] - 1}, end});
  }
  Handle list = read_from(runtime.engine(), 1, {sorted->size(), 1, 1}, sizeof(Point),
                          [sorted](const Box3& box, std::byte* to) {
                            std::memcpy(to, &(*sorted)[box.lo[0]], box.extent(0) * sizeof(Point));
                          });
  return std::make_shared<PointSet>(PointSet{sorted, std::move(list), all});
}

void record_scatter(Handle& array, const PointSet& points, const Handle& series, std::int64_t step,
                    const Element& number) {
  Call call =
      call_on("scatter", {&array, &array, Mode::update, 1, {}, {}, {}}, points, series, step);
  if (points.sorted->empty()) return;
  call.arrays.push_back({&series, nullptr, Mode::read, 3, {}, {}, IndexMap{}});
  std::vector<Record> records = records_of(std::move(call), Record::Kind::scatter, points);
  records.back().number = number;
  records.back().uses[2].guest =
      std::make_shared<plan::Guest>(plan::Guest{.map = {}, .part = row_of(series, step)});
  append(array.engine(), std::move(records));
}

void record_sample(const Handle& array, const PointSet& points, Handle& series, std::int64_t step) {
  Call call = call_on("sample", {&array, nullptr, Mode::read, 1, {}, {}, {}}, points, series, step);
  if (points.sorted->empty()) return;
  const std::size_t words = divide_up(series.version()->cell_bytes, sizeof(Word));
  call.words = points.sorted->size() * words;
  if (call.words > max_table_bytes) throw UsageError("a sample is limited to 128 MiB");
  std::vector<Record> records = records_of(std::move(call), Record::Kind::sample, points);
  const std::shared_ptr<Version> old = series.version();
  series = Handle(array.engine(), pending_successor(*old));
  series.version()->may_spill = old->may_spill && array.version()->may_spill;
  records.back().land({row_of(series, step), words}, old, series.version());
  append(array.engine(), std::move(records));
}

}  // namespace spillway::detail
