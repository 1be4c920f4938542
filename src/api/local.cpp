#include "spillway/local.hpp"

#include <memory>

#include "api/engine.hpp"
#include "base/text.hpp"
#include "device/cuda/cuda_device.hpp"
#include "exec/redistribute.hpp"
#include "spillway/error.hpp"

namespace spillway::detail {
namespace {

void check_local(const LocalCells& cells, const Version& version) {
  if (cells.box.empty()) return;
  const int axes = version.family->partition.axes();
  const std::string box =
      fmt::format("the local box from {} up to {}", describe_cell(cells.box.lo, axes),
                  describe_cell(cells.box.hi, axes));
  if (!covers({{}, version.extent}, cells.box)) {
    throw UsageError(
        fmt::format("{} is not inside its array of {} cells", box, describe(version.extent, axes)));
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
      throw UsageError(fmt::format(
          "ranks {} and {} both give the cell {} to an import. Leave ghosts out of a local box.",
          other, rank, describe_cell(twice.lo, axes)));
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

/// Throws UsageError if the cells are wrongly described, or on a GPU that is not this rank's.
Home borrow(Engine& engine, const LocalCells& cells, const Version& version) {
  check_local(cells, version);
  const std::optional<int> gpu = cells.box.empty() ? std::nullopt : gpu_holding(cells.data);
  const int own = engine.info().gpu;
  if (gpu && *gpu != own) {
    throw UsageError(fmt::format("the cells are in the memory of GPU {}, but this rank runs on {}",
                                 *gpu, own < 0 ? "the CPU" : fmt::format("GPU {}", own)));
  }
  if (gpu) engine.tiers().device.await_program();  // Its own kernels may still be using them.
  return {cells.data, {cells.stored, version.cell_bytes}, gpu.has_value()};
}

/// Cells from the GPU stay on it if that leaves most of the budget for the work on them.
void make_home(Residents& residents, const std::shared_ptr<Version>& version, const Dense& share,
               bool from_device) {
  constexpr int arrays_to_leave_room_for = 3;
  Tiers& tiers = residents.tiers();
  const SlotSize size{plan::buffer_bytes(share.bytes(), tiers.device.facts().granularity)};
  if (from_device && size.bytes > 0 &&
      arrays_to_leave_room_for * size.bytes <= tiers.device_pool.room()) {
    return residents.admit(version, tiers.device_pool.take(std::array{size})[0], share.box);
  }
  residents.make_host_room(share.bytes());
  version->home = Home(tiers, share, version->may_spill);
}

std::string topic_of(const char* call, const Version& version) {
  return fmt::format("{} {} cells of {} bytes", call,
                     describe(version.extent, version.family->partition.axes()),
                     version.cell_bytes);
}

}  // namespace

void import_cells(Handle& array, const LocalCells& cells) {
  const std::shared_ptr<Engine> engine = array.engine();
  const std::shared_ptr<Version> version = array.version()->successor();
  engine->executor().require_live("import cells");
  engine->make_room_to_load();
  Communicator& comm = engine->comm();
  const plan::Partition& partition = version->family->partition;
  Home local;
  comm.together(topic_of("import", *version), [&] { local = borrow(*engine, cells, *version); });
  const std::vector<Box3> boxes = comm.gather_values(cells.box);
  comm.together("make room for an import", [&] {
    const Dense share = version->share(comm.rank());
    require_each_cell_once(share.box, boxes, partition.axes());
    make_home(engine->residents(), version, share, local.on_device());
  });
  redistribute(comm, engine->tiers(), local, boxes, version->home,
               shares_of(partition, version->extent, comm.size()), version->cell_bytes);
  engine->note_loaded(version);
  version->family->enrol(version);
  array = Handle(engine, version);
}

void export_cells(const Handle& array, const LocalCells& cells) {
  Engine& engine = *array.engine();
  const Version& version = *array.version();
  engine.executor().require_live("export cells");
  engine.run_all();
  const Engine::Busy busy(engine);  // The cells may come from a reader.
  Communicator& comm = engine.comm();
  Home local;
  comm.together(topic_of("export", version), [&] { local = borrow(engine, cells, version); });
  redistribute(comm, engine.tiers(), version.home,
               shares_of(version.family->partition, version.extent, comm.size()), local,
               comm.gather_values(cells.box), version.cell_bytes);
  comm.together("check the exported file", [&] { version.home.check_unchanged(); });
}

}  // namespace spillway::detail
