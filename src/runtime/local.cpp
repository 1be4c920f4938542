#include "spillway/local.hpp"

#include <memory>

#include "base/text.hpp"
#include "runtime/engine.hpp"
#include "runtime/redistribute.hpp"
#include "spillway/error.hpp"

namespace spillway::detail {
namespace {

void check_local(const LocalCells& cells, const Version& version) {
  if (cells.box.empty()) return;
  const int axes = version.family->partition.axes();
  const std::string box = concat("the local box from ", describe_cell(cells.box.lo, axes),
                                 " up to ", describe_cell(cells.box.hi, axes));
  if (!covers({{}, version.extent}, cells.box)) {
    throw UsageError(
        concat(box, " is not inside its array of ", describe(version.extent, axes), " cells"));
  }
  if (!covers(cells.stored, cells.box))
    throw UsageError(box + " is not inside the box that its memory stores");
  auto bytes = static_cast<double>(version.cell_bytes);
  for (int axis = 0; axis < 3; ++axis) {
    bytes *=
        static_cast<double>(cells.stored.hi[axis]) - static_cast<double>(cells.stored.lo[axis]);
  }
  if (bytes > static_cast<double>(max_array_bytes))
    throw UsageError(box + " is said to be stored in over 1 PiB");
  if (cells.data == nullptr) throw UsageError(box + " has a null pointer");
}

void require_each_cell_once(const Box3& share, const std::vector<Box3>& boxes, int axes) {
  std::vector<Box3> missing;
  if (!share.empty()) missing.push_back(share);
  std::vector<std::size_t> givers;
  for (std::size_t rank = 0; rank < boxes.size(); ++rank) {
    const Box3 given = intersect(boxes[rank], share);
    if (given.empty()) continue;
    for (const std::size_t other : givers) {
      const Box3 twice = intersect(given, boxes[other]);
      if (twice.empty()) continue;
      throw UsageError(concat("ranks ", other, " and ", rank, " both give the cell ",
                              describe_cell(twice.lo, axes),
                              " to an import. Leave ghosts out of a local box."));
    }
    givers.push_back(rank);
    std::vector<Box3> rest;
    for (const Box3& box : missing)
      std::ranges::copy(subtract(box, given), std::back_inserter(rest));
    missing = std::move(rest);
  }
  if (!missing.empty()) {
    throw UsageError("no rank gives the cell " + describe_cell(missing[0].lo, axes) +
                     " to an import");
  }
}

/// Cells from the GPU stay on it if that leaves most of the budget for the work on them.
void make_home(Engine& engine, const std::shared_ptr<Version>& version, bool from_device) {
  Resources& resources = engine.resources();
  const Dense share = version->share(resources.comm.rank());
  const plan::SlotSize size{plan::buffer_bytes(share.bytes(), resources.mine.granularity)};
  if (from_device && size.bytes > 0 && 3 * size.bytes <= resources.device_pool.room()) {
    return engine.residents().admit(version, resources.device_pool.take(std::array{size})[0],
                                    share.box);
  }
  version->store = resources.make_store(share.bytes(), version->may_spill);
  version->store->reserve(0, share.bytes());
}

std::string topic_of(const char* call, const Version& version) {
  return concat(call, ' ', describe(version.extent, version.family->partition.axes()), " cells of ",
                version.cell_bytes, " bytes");
}

}  // namespace

void import_cells(Handle& array, const LocalCells& cells) {
  const std::shared_ptr<Engine> engine = array.engine();
  const std::shared_ptr<Version> version = array.version()->successor();
  if (engine->is_dry()) throw UsageError("a dry run cannot import cells");
  engine->make_room_to_load();
  Resources& resources = engine->resources();
  std::unique_ptr<Holder> local;
  resources.comm.together(topic_of("import", *version), [&] {
    check_local(cells, *version);
    local = std::make_unique<Holder>(resources, cells, version->cell_bytes);
  });
  const std::vector<Box3> boxes = resources.comm.gather_values(cells.box);
  const std::vector<Box3> shares = shares_of(*version, resources.comm.size());
  resources.comm.together("make room for an import", [&] {
    require_each_cell_once(shares[resources.comm.rank()], boxes, version->family->partition.axes());
    make_home(*engine, version, local->on_device());
  });
  redistribute(resources, *local, boxes, Holder(resources, *version), shares, version->cell_bytes);
  engine->note_loaded(version);
  version->family->enrol(version);
  array = Handle(engine, version);
}

void export_cells(const Handle& array, const LocalCells& cells) {
  Engine& engine = *array.engine();
  const Version& version = *array.version();
  if (engine.is_dry()) throw UsageError("a dry run cannot export cells");
  engine.run_all();
  const Engine::Busy busy(engine);  // The cells may come from a reader.
  Resources& resources = engine.resources();
  std::unique_ptr<Holder> local;
  resources.comm.together(topic_of("export", version), [&] {
    check_local(cells, version);
    local = std::make_unique<Holder>(resources, cells, version.cell_bytes);
  });
  redistribute(resources, Holder(resources, version), shares_of(version, resources.comm.size()),
               *local, resources.comm.gather_values(cells.box), version.cell_bytes);
  resources.comm.together("check the exported file", [&] {
    if (version.source) version.source->check_unchanged();
  });
}

}  // namespace spillway::detail
