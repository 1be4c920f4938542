#include "exec/launcher.hpp"

#include <algorithm>
#include <cstring>

#include "base/text.hpp"
#include "device/cpu/fused_steps.hpp"
#include "exec/bounds.hpp"
#include "plan/cost.hpp"
#include "plan/fuse.hpp"
#include "spillway/detail/kernel/fused_plan.hpp"

namespace spillway::detail {
namespace {

/// Of one kernel in one pass. The first may find the GPU's clock still low.
constexpr int most_timed_pieces = 8;

/// The cells that a GPU could have computed while it ran these blocks.
double cells_computed(const cuda::FusedPlan& plan, const FusedSizes& sizes, int multiprocessors) {
  const auto blocks =
      round_up<std::int64_t>(plan.grid.size(), std::int64_t{multiprocessors} * sizes.blocks);
  return static_cast<double>(blocks) * sizes.tile_rows() * sizes.tile_columns() *
         (plan.axes[0].pace + 2 * plan.axes[0].margin);
}

std::size_t aligned(std::size_t bytes) { return round_up(bytes, plan::small_alignment); }

/// The cells that a stencil touches and that neither the array nor its ghosts have.
std::vector<Box3> missing_cells(const Box3& box, const Stencil& stencil, const Located& array) {
  const Box3 touched = grow(box, stencil.reach);
  Box3 present{{}, array.extent};
  for (int axis = 0; axis < 3; ++axis) {
    if (array.rules[axis].low != Rule::open) continue;
    present.lo[axis] = touched.lo[axis];
    present.hi[axis] = touched.hi[axis];
  }
  return subtract(touched, present);
}

bool fill_alike(const Record::Use& a, const Record::Use& b) {
  return a.stencil && b.stencil && a.stencil->reach == b.stencil->reach &&
         a.stencil->rules == b.stencil->rules && a.constants == b.constants &&
         a.input->extent == b.input->extent && a.input->cell_bytes == b.input->cell_bytes;
}

/// A launch on a periodic rim is split at the faces, so that it sees only positions in its arrays.
/// The thin pieces are slow, so it is not if it cannot tell, or has said that it does not mind.
bool runs_past_faces(const plan::Pass& pass, int j, const Record& record) {
  if (!record.call.past_faces || record.checked) return false;
  const plan::Launch& launch = pass.launch(j);
  for (int axis = 0; axis < 3; ++axis) {
    if (!pass.launches[j].halo.wraps[axis]) continue;
    const auto meets_wall = [axis](const plan::Operand& operand) {
      return operand.stencil && operand.stencil->rules[axis].low != Rule::periodic;
    };
    if (launch.box.extent(axis) != pass.launches[j].extent[axis] ||
        std::ranges::any_of(launch.operands, meets_wall)) {
      return false;
    }
  }
  return true;
}

/// Makes a piece that goes past faces one of larger arrays, which have the frame's halo as their
/// own.
void bring_inside(Piece& piece, const plan::Frame& frame, const plan::Halo& halo) {
  for (int axis = 0; axis < 3; ++axis) {
    if (!halo.wraps[axis]) continue;
    const std::int64_t below = frame.halo.depth.below[axis];
    piece.geometry.box.lo[axis] += below;
    piece.geometry.box.hi[axis] += below;
    for (Located& array : piece.arrays) {
      array.extent[axis] = below + frame.extent[axis] + frame.halo.depth.above[axis];
    }
  }
}

/// It leaves out the points that are not in the piece's planes.
PointVisit visit_of(const Record& record, const Piece& piece) {
  const std::vector<Point>& points = *record.points;
  const auto first_at = [&](std::int64_t plane) {
    return std::ranges::lower_bound(points, plane, {}, [](const Point& p) { return p.cell[0]; }) -
           points.begin();
  };
  const std::int64_t first = first_at(piece.geometry.box.lo[0]);
  const std::byte* listed = piece.arrays.size() > 1 ? piece.arrays[1].data : piece.tables[0];
  const bool complex = record.number.kind == Element::Kind::complex;
  return {.geometry = piece.geometry,
          .data = piece.arrays[0].data,
          .cell_bytes = piece.arrays[0].cell_bytes,
          .points = reinterpret_cast<const Point*>(listed) + first,
          .count = first_at(piece.geometry.box.hi[0]) - first,
          .list = piece.words,
          .values = record.kind == Record::Kind::scatter ? piece.arrays[2].data : nullptr,
          .number_bytes = record.number.size / (complex ? 2 : 1),
          .real = complex || record.number.kind == Element::Kind::real};
}

Transposition transposition_of(const Record& record, const Piece& piece) {
  const Located& from = piece.arrays[0];
  const Located& to = piece.arrays[1];
  const IndexMap& map = record.uses[0].guest ? record.uses[0].guest->map : plan::same_cells;
  const int axes = record.family->partition.axes();
  Transposition copy{.to = to.data,
                     .from = from.data,
                     .cell_bytes = to.cell_bytes,
                     .to_stride = {},
                     .from_stride = {},
                     .rows_of_from = map[axes - 1].from + 3 - axes};
  for (int axis = 0; axis < axes; ++axis) {
    copy.extent[axis + 3 - axes] = piece.geometry.box.extent(axis);
    copy.to_stride[axis + 3 - axes] = to.geometry.stride[axis];
    copy.from_stride[map[axis].from + 3 - axes] = from.geometry.stride[axis];
  }
  return copy;
}

void naming_failures(const Record& record, const auto& work) {
  try {
    work();
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("\"{}\" failed: {}", record.call.name, error.what()));
  } catch (...) {
    throw Error(
        fmt::format("\"{}\" failed: {}", record.call.name, describe(std::current_exception())));
  }
}

}  // namespace

Launcher::Launcher(Device& device, const Job& job, const WindowMemory& memory,
                   const plan::Machine& machine, bool staging)
    : device_(&device), job_(&job), memory_(&memory), machine_(&machine), staging_(staging) {
  std::size_t at = 0;
  for (int j = 0; j < job.pass.size(); ++j) {
    words_at_.push_back(at);
    at += aligned(job.record(j).call.words * sizeof(Word));
    strays_at_.push_back(at);
    if (job.record(j).checked) at += aligned(sizeof(Stray));
  }
  words_.resize(at / sizeof(Word));
  for (int j = 0; j < job.pass.size(); ++j) {
    const Record& record = job.record(j);
    spares_at_.push_back(at);
    if (record.has_spare_words()) at += aligned(record.call.words * sizeof(Word));
    tables_at_.push_back(at);
    for (const auto& table : record.call.tables) at += aligned(table.size());
  }
}

void Launcher::upload_small_data(Lane& up) const {
  if (!words_.empty()) up.add_zeros({memory_->extra(), words_.size() * sizeof(Word)});
  for (int j = 0; j < job_->pass.size(); ++j) {
    std::size_t at = tables_at_[j];
    if (at > spares_at_[j]) up.add_zeros({memory_->extra() + spares_at_[j], at - spares_at_[j]});
    for (auto& table : job_->record(j).call.tables) {
      up.add_small(memory_->extra() + at, table);
      at += aligned(table.size());
    }
  }
}

void Launcher::download_words(Lane& down) {
  down.add_small(memory_->extra(), std::as_writable_bytes(std::span(words_)));
}

void Launcher::check_reads() const {
  for (int j = 0; j < job_->pass.size(); ++j) {
    if (!job_->record(j).checked) continue;
    Stray stray{};
    std::memcpy(static_cast<void*>(&stray), &words_[strays_at_[j] / sizeof(Word)], sizeof(Stray));
    if (stray.seen != 0) throw out_of_reach(job_->record(j), stray);
  }
}

std::span<Word> Launcher::words(int j) {
  return std::span(words_).subspan(words_at_[j] / sizeof(Word), job_->record(j).call.words);
}

void Launcher::launch(int j, const Box3& positions) {
  const Record& record = job_->record(j);
  if (record.kind == Record::Kind::save) return;
  const int axis = job_->pass.axis;
  std::int64_t most_planes =
      record.call.workspace.per_cell > 0 ? memory_->window().tile : plan::most_piece_cells;
  if (job_->pass.launch(j).needs_whole(axis)) most_planes = plan::endless;
  const plan::PassLaunch& planned = job_->pass.launches[j];
  Box3 bounds = job_->pass.launch(j).box;
  std::vector<Image> parts{{positions, {}}};
  if (runs_past_faces(job_->pass, j, record)) {
    for (int across = 0; across < 3; ++across) {
      if (!planned.halo.wraps[across]) continue;
      bounds.lo[across] = positions.lo[across];
      bounds.hi[across] = positions.hi[across];
    }
  } else {
    parts = images(positions, planned.extent);
  }
  for (const Image& image : parts) {
    const Box3 box = intersect(image.box, bounds);
    if (box.empty()) continue;
    for (std::int64_t first = box.lo[axis]; first < box.hi[axis]; first += most_planes) {
      launch_piece(j, planes(box, first, first + most_planes, axis), image.shift);
    }
  }
}

void Launcher::launch_piece(int j, const Box3& box, const Index3& by) {
  const Record& record = job_->record(j);
  Piece piece = make_piece(j, box, by);
  if (!record.call.fills_edges && !covers(job_->pass.launch(j).box, box)) {
    bring_inside(piece, job_->pass.frame, job_->pass.launches[j].halo);
  }
  if (job_->pass.launch(j).steps > 1) return run_steps(j, std::move(piece));
  if (const Box3 owned = owned_part(box, by); record.has_spare_words() && owned != box) {
    for (const Box3& rim : subtract(box, owned)) {
      Piece others = make_piece(j, rim, by);
      others.words = reinterpret_cast<Word*>(memory_->extra() + spares_at_[j]);
      run(record, std::move(others));
    }
    if (owned.empty()) return;
    piece = make_piece(j, owned, by);
  }
  if (record.call.fills_edges) fill_edges(record, piece);
  run(record, std::move(piece));
}

Box3 Launcher::owned_part(const Box3& box, const Index3& by) const {
  const Box3 owned = intersect(box, plan::share_of(job_->territory, job_->pass.frame.extent));
  return by == Index3{} && !owned.empty() ? owned : Box3{box.lo, box.lo};
}

Located Launcher::locate(int j, std::size_t k, const Box3& box, const Index3& by) const {
  const plan::Pass& pass = job_->pass;
  const plan::Operand& declared = pass.launch(j).operands[k];
  const plan::PassOperand& operand = pass.launches[j].operands[k];
  const int v = std::max(operand.input, operand.output);
  Located array{.extent = pass.version(v).extent,
                .rules = declared.stencil.value_or(Stencil{}).rules,
                .cell_bytes = pass.version(v).cell_bytes,
                .geometry = {box, memory_->strides(v)}};
  const IndexMap& map = pass.map_of(v);
  for (int axis = 0; axis < 3; ++axis) {
    if (array.rules[axis].low == Rule::periodic && pass.ghosted[map[axis].from]) {
      array.rules[axis] = {Rule::open, Rule::open};
    }
  }
  if (declared.guest == nullptr) {
    array.data = memory_->address(v, shift(box, by).lo, operand.reach.below[pass.axis]);
    return array;
  }
  Box3& cells = array.geometry.box = intersect(plan::image_of(map, box), declared.guest->part);
  for (int axis = 0; axis < 3; ++axis) {
    if (map[axis].from == plan::none) cells = planes(cells, 0, array.extent[axis], axis);
  }
  const int own = std::max(pass.streamed_axis(v), 0);
  const std::int64_t lowest = plan::cells_in(map, grow(box, operand.reach)).lo[own];
  array.data = memory_->address(v, shift(cells, plan::shift_of(map, by)).lo,
                                std::max<std::int64_t>(cells.lo[own] - lowest, 0));
  return array;
}

Piece Launcher::make_piece(int j, const Box3& positions, const Index3& by) const {
  const plan::Pass& pass = job_->pass;
  const Record& record = job_->record(j);
  Piece piece;
  const Box3 own = piece.geometry.box = record.own_positions(positions);
  if (own.empty()) return piece;
  const Box3 box = record.anchoring ? plan::positions_of(record.anchoring->positions, own) : own;
  piece.owned = owned_part(box, by);
  const std::vector<plan::PassOperand>& operands = pass.launches[j].operands;
  piece.arrays.reserve(operands.size() + 1);
  for (std::size_t k = 0; k < operands.size(); ++k) piece.arrays.push_back(locate(j, k, box, by));

  // The arrays without a mapping all lie in one frame.
  const auto uses = record.operands();
  if (const auto plain = std::ranges::find(uses, false, &Record::Use::mapped);
      plain != uses.end()) {
    const plan::PassOperand& operand = operands[plain - uses.begin()];
    const int v = std::max(operand.input, operand.output);
    piece.geometry.stride = memory_->strides(v);
    piece.start = memory_->cells_before(v, shift(own, plan::shift_of(pass.map_of(v), by)).lo);
  }

  std::byte* extra = memory_->extra();
  std::size_t at = tables_at_[j];
  for (const auto& table : record.call.tables) {
    piece.tables.push_back(extra + at);
    at += aligned(table.size());
  }
  piece.words = reinterpret_cast<Word*>(extra + words_at_[j]);
  if (record.checked) piece.stray = reinterpret_cast<Stray*>(extra + strays_at_[j]);
  piece.direct = record.checked || !staging_;
  if (record.landing && record.kind == Record::Kind::kernel) {
    const Dense results{record.landing->box, 1};
    const Box3 cells = intersect(plan::image_of(record.landing->map, own), results.box);
    piece.accumulates = true;
    piece.arrays.push_back({.data = reinterpret_cast<std::byte*>(
                                piece.words + results.offset(cells.lo) * record.landing->words),
                            .extent = results.box.hi,
                            .rules = {},
                            .geometry = {cells, {results.box.hi[1], 1, 1}}});
  }
  piece.workspace = extra + pass.small_bytes;
  piece.workspace_bytes =
      plan::workspace_bytes(record.call.workspace, extents(box), pass.partition().axes());
  return piece;
}

void Launcher::fill_edges(const Record& record, const Piece& piece) const {
  for (std::size_t k = 0; k < record.uses.size();) {
    const Record::Use& use = record.uses[k];
    const Located& array = piece.arrays[k];
    if (!use.stencil) {
      ++k;
      continue;
    }
    EdgeFill fill;
    for (; k < record.uses.size() && fill.arrays < EdgeFill::most_arrays &&
           fill_alike(use, record.uses[k]);
         ++k) {
      fill.data[fill.arrays++] = piece.arrays[k].data;
    }
    for (const Box3& slab : missing_cells(piece.geometry.box, *use.stencil, array)) {
      fill.slabs[fill.slab_count++] = slab;
    }
    fill.geometry = piece.geometry;
    fill.cell_bytes = use.input->cell_bytes;
    fill.extent = array.extent;
    std::ranges::copy(array.rules, fill.rules);
    if (use.constants != plan::none) fill.constants = piece.tables[use.constants];
    if (fill.slab_count > 0) device_->fill_edges(fill);
  }
}

void Launcher::run(const Record& record, Piece piece) const {
  if (piece.geometry.box.empty()) return;
  LaunchLabel label{&record.call.name};
  if (record.points) {
    const PointVisit visit = visit_of(record, piece);
    if (visit.count > 0) device_->visit_points(label, visit);
    return;
  }
  for (std::size_t k = 0; k < record.operands().size(); ++k) {
    const Record::Use& use = record.uses[k];
    const Located& array = piece.arrays[k];
    label.bytes += (use.guest || use.mapped ? array.geometry : piece.geometry).box.volume() *
                   array.cell_bytes * (use.input && use.output ? 2 : 1);
  }
  if (record.kind == Record::Kind::copy) {
    return device_->transpose(label, transposition_of(record, piece));
  }
  enqueue(label, [&record, piece = std::move(piece)](const Processor& processor) {
    naming_failures(record, [&] { record.call.run(piece, processor); });
  });
}

void Launcher::run_steps(int j, Piece piece) {
  const plan::Launch& launch = job_->pass.launch(j);
  const Record& first = job_->record(j);
  LaunchLabel label{.name = &first.call.name, .steps = launch.steps};
  for (const Located& array : piece.arrays)
    label.bytes += piece.geometry.box.volume() * array.cell_bytes;
  std::vector<const Call*> steps;
  for (const Record& record : job_->records.subspan(job_->pass.launches[j].first, launch.steps)) {
    steps.push_back(&record.call);
  }
  label.timed = first.fusion->wants_timing(launch) &&
                std::ranges::count(timed_, first.fusion, &Timed::kernel) < most_timed_pieces;
  if (label.timed) {
    const FusedSizes& sizes = first.fusion->own;
    const cuda::FusedPlan blocks = cuda::plan_fused(piece, first.call.fusion->form, sizes,
                                                    launch.steps, machine_->multiprocessors);
    timed_.push_back({first.fusion, cells_computed(blocks, sizes, machine_->multiprocessors) *
                                        plan::steps_run(sizes, launch.steps)});
  }
  enqueue(label,
          [&first, steps = std::move(steps), piece = std::move(piece)](const Processor& processor) {
            naming_failures(first, [&] {
              if (processor.threads != nullptr)
                return cpu::run_steps(steps, piece, *processor.threads);
              first.call.fusion->launch(steps, piece, first.fusion->own, processor);
            });
          });
}

void Launcher::note_timings() const {
  if (timed_.empty()) return;
  const std::vector<double> seconds = device_->take_launch_seconds();
  for (std::size_t i = 0; i < timed_.size(); ++i) {
    double& least = timed_[i].kernel->least_seconds;
    const double each = seconds.at(i) / timed_[i].cell_steps;
    if (least == 0 || each < least) least = each;
  }
}

void Launcher::enqueue(const LaunchLabel& label, std::function<void(const Processor&)> work) const {
  try {
    device_->launch(label, std::move(work));
  } catch (const DeviceError& error) {
    throw DeviceError(fmt::format("\"{}\" failed: {}", *label.name, error.what()));
  }
}

}  // namespace spillway::detail
