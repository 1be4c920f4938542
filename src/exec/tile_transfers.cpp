#include "exec/tile_transfers.hpp"

#include <algorithm>
#include <ranges>

namespace spillway::detail {
namespace {

void download_to_sink(Lane& down, const OnDevice& cells, const Sink& sink, const Index3& extent) {
  Hyperslab* hyperslab = sink.hyperslab.get();
  if (hyperslab == nullptr) {
    return down.add_staged(
        cells,
        [&sink, extent](const Dense& part, std::byte* page) { sink.write(part, extent, page); },
        "write");
  }
  for (const Hyperslab::Pick& pick :
       hyperslab->picks(cells.box, cells.layout, down.tiers().host.page_bytes())) {
    down.add({.route = Transfer::Route::staged,
              .block = pick.block,
              .near = cells.at(pick.first),
              .io = [=](std::byte* page) { hyperslab->put(pick.places, page); }});
  }
}

}  // namespace

TileTransfers::TileTransfers(const Job& job, const WindowMemory& memory, const Exchange& exchange,
                             const plan::Tiles& tiles)
    : job_(&job), memory_(&memory), exchange_(&exchange), tiles_(&tiles) {
  const int axis = job.pass.axis;
  for (int v = 0; v < std::ssize(job.versions); ++v) {
    const plan::PassVersion& planned = job.pass.versions[v];
    const Version& version = *job.versions[v];
    if (planned.writer != plan::none) {
      if (planned.kept && job.pass.streamed) outputs_.push_back(v);
    } else if (version.origin != plan::Origin::stored) {
      unstored_inputs_.push_back(v);
    } else if (planned.frees_pages() && version.home.stored_bytes() > 0) {
      // The first planes are wanted again at the end, as ghosts above this share or another.
      const std::int64_t first = job.share(v).box.lo[axis];
      const std::int64_t shorter_by = job.pass.frame.extent[axis] - version.extent[axis];
      const bool lends = planned.halo.wraps[axis] || first > 0;
      const std::int64_t read_again =
          first + (lends ? planned.halo.depth.above[axis] + shorter_by : 0);
      dying_.push_back({v, read_again});
    }
  }
}

Box3 TileTransfers::part_of(const plan::Move& move, std::int64_t t) const {
  return tiles_->cells(move.version, move.box, t, move.shift);
}

int TileTransfers::last_wave(std::int64_t t) const {
  for (const Exchange::Ghosts& arrival : exchange_->arrivals() | std::views::reverse) {
    if (!part_of(arrival.move, t).empty()) return arrival.move.wave;
  }
  return plan::none;
}

void TileTransfers::add_ghosts(Lane& up, std::int64_t t, int first, int end) const {
  for (const Exchange::Ghosts& arrival : exchange_->arrivals()) {
    if (arrival.move.wave >= first && arrival.move.wave < end) upload_move(up, t, arrival);
  }
}

void TileTransfers::add_own(Lane& up, std::int64_t t) const {
  add_ghosts(up, t, plan::none, 0);
  for (const int v : unstored_inputs_) {
    const Version& version = *job_->versions[v];
    const Box3 part = tiles_->cells(v, job_->pass.needed(v, job_->territory), t);
    if (part.empty()) continue;
    if (version.origin == plan::Origin::blank) {
      up.add_zeros(memory_->planes_of(v, part));
      continue;
    }
    for (const Image& image : images(part, version.extent)) {
      version.home.upload(up, memory_->cells(v, image.box, image.shift));
    }
  }
}

void TileTransfers::upload_move(Lane& up, std::int64_t t, const Exchange::Ghosts& arrival) const {
  const plan::Move& move = arrival.move;
  const int v = move.version;
  const bool own = move.wave == plan::none;
  const Box3 box = part_of(move, t);
  if (box.empty() || (own && move.shift == Index3{} && memory_->in_place(v))) return;
  (own ? job_->versions[v]->home : arrival.packed).upload(up, memory_->cells(v, box, move.shift));
}

void TileTransfers::add_download(Lane& down, std::int64_t t) const {
  const plan::Pass& pass = job_->pass;
  for (const int v : outputs_) {
    if (const Box3 box = tiles_->cells(v, job_->share(v).box, t); !box.empty()) {
      job_->versions[v]->home.download(down, memory_->cells(v, box));
    }
  }
  for (int j = 0; j < pass.size(); ++j) {
    if (!pass.launch(j).saves || pass.launch(j).saves_later) continue;
    const int v = pass.launches[j].operands[0].input;
    const Box3 own = tiles_->cells(v, pass.owned(v, job_->territory), t);
    if (const Box3 box = intersect(own, job_->record(j).call.box.value_or(own)); !box.empty()) {
      download_to_sink(down, memory_->cells(v, box), job_->record(j).sink,
                       job_->versions[v]->extent);
    }
  }
}

void TileTransfers::retire_upload(std::int64_t t) const {
  for (const auto& [v, first] : dying_) {
    const std::int64_t next_plane = std::min(tiles_->plane(t + 1, job_->pass.versions[v].lag),
                                             exchange_->next_to_pack(v, first));
    job_->versions[v]->home.release_planes(first, next_plane, job_->pass.axis);
  }
}

}  // namespace spillway::detail
