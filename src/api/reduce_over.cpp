#include "spillway/reduce_over.hpp"

#include <algorithm>

#include "api/check_call.hpp"
#include "api/engine.hpp"
#include "api/make_records.hpp"

namespace spillway::detail {
namespace {

/// So few cells of a result would not keep a GPU busy with a few threads each.
constexpr std::int64_t few_results = 8192;

/// Accumulators take at most one part in so many of the device budget, and so many bytes.
constexpr int accumulators_part = 16;
constexpr std::uint64_t most_accumulator_bytes = 32 * MiB;

/// True if the call's arrays come through the host. Whole lines along axis 0 would then cut across
/// the order of their files, chunks and pages.
bool streams(const Call& call, const Engine& engine, int ranks) {
  return std::ranges::any_of(call.arrays, [&](const Access& access) {
    const Version& version = *access.array->version();
    return version.origin == plan::Origin::new_file || version.origin == plan::Origin::file ||
           Dense{{{}, version.extent}, version.cell_bytes}.bytes() / ranks >
               engine.weakest().device_bytes;
  });
}

/// A reduction of no cells.
Handle identities(const Handle& result, const AxisReduction& reduction) {
  std::vector<std::byte> cell(reduction.cell_bytes);
  if (reduction.words > 0) reduction.finish(std::vector<Word>(reduction.words).data(), cell.data());
  return read_from(result.engine(), result.version()->axes(), result.extent(), cell.size(),
                   [cell](const Box3& box, std::byte* to) {
                     for (std::int64_t i = 0; i < box.volume(); ++i)
                       to = std::ranges::copy(cell, to).out;
                   });
}

}  // namespace

/// A small result has accumulators for all its cells, which the ranks combine. A large one has
/// none: each of its cells is finished by one launch on one rank, which so needs whole lines.
/// The same holds for a reduction with no words, which is the program's own.
Handle record_reduction_over(Call call, const AxisReduction& reduction) {
  const std::shared_ptr<Engine> engine = call.arrays.front().array->engine();
  engine->make_room_to_record();
  const Box3 box = checked_box(call);
  IndexMap map;
  Index3 extent{1, 1, 1};
  int axes = 0;
  for (int axis = 0; axis < call.axes; ++axis) {
    if (((reduction.axes >> axis) & 1U) != 0) continue;
    map[axes] = {axis, 1, 1, -box.lo[axis]};
    extent[axes++] = box.extent(axis);
  }
  const bool may_spill =
      std::ranges::all_of(call.arrays, [](auto& a) { return a.array->version()->may_spill; });
  Handle result = Handle::blank(engine, axes, extent, reduction.cell_bytes, {.scratch = may_spill});
  if (box.empty()) return identities(result, reduction);

  Anchor anchor = choose_anchor(call, box);
  const bool moves = anchor.family->cuts(reduction.axes) || (reduction.axes & 3U) == 3;
  const Box3 cells{{}, extent};
  const std::uint64_t bytes = cells.volume() * reduction.words * sizeof(Word);
  const bool fits =
      reduction.words > 0 &&
      bytes <= std::min(engine->weakest().device_bytes / accumulators_part, most_accumulator_bytes);
  const int ranks = anchor.family->partition.ranks();
  const bool lines_cost = moves || ((reduction.axes & 1U) != 0 && streams(call, *engine, ranks));
  if (fits && (cells.volume() <= few_results ||
               (lines_cost && std::cmp_less(bytes, box.volume() / ranks)))) {
    call.words = bytes / sizeof(Word);
    std::vector<Record> records = make_records(std::move(call), box, anchor);
    result = Handle(engine, pending_successor(*result.version()));
    records.back().land({cells, reduction.words, reduction.finish, map}, nullptr, result.version());
    append(engine, std::move(records));
    return result;
  }

  if (moves) anchor = own_anchor(call, box, reduction.axes);
  call.whole_axes = reduction.axes;
  call.arrays.push_back({&result, &result, Mode::write, 0, {}, {}, map});
  append(engine, make_records(std::move(call), box, anchor));
  return result;
}

}  // namespace spillway::detail
