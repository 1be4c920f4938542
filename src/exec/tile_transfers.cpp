#include "exec/tile_transfers.hpp"

#include <algorithm>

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
    } else if (!planned.kept && version.home.stored_bytes() > 0) {
      // On a periodic axis the first planes go up again at the end, as ghosts.
      std::int64_t read_again = job.share(v).box.lo[axis];
      for (const Exchange::Ghosts& arrival : exchange.arrivals()) {
        const plan::Move& move = arrival.move;
        if (move.version == v && move.from == job.rank && move.shift[axis] > 0) {
          read_again = std::max(read_again, move.box.hi[axis]);
        }
      }
      dying_.push_back({v, read_again});
    }
  }
}

void TileTransfers::add_upload(Lane& up, std::int64_t t, Cells which) const {
  for (const Exchange::Ghosts& arrival : exchange_->arrivals()) {
    const bool own = arrival.move.from == job_->rank;
    if (which == Cells::all || own == (which == Cells::own)) upload_move(up, t, arrival);
  }
  if (which == Cells::others) return;
  for (const int v : unstored_inputs_) {
    const Version& version = *job_->versions[v];
    const Box3 part =
        tiles_->part(job_->pass.needed(v, job_->territory), t, job_->pass.versions[v].lag);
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
  const bool own = move.from == job_->rank;
  const Box3 box =
      tiles_->part(move.box, t, job_->pass.versions[v].lag + move.shift[job_->pass.axis]);
  if (box.empty() || (own && move.shift == Index3{} && memory_->in_place(v))) return;
  (own ? job_->versions[v]->home : arrival.packed).upload(up, memory_->cells(v, box, move.shift));
}

void TileTransfers::add_download(Lane& down, std::int64_t t) const {
  const plan::Pass& pass = job_->pass;
  const auto part_of = [&](int v) {
    return tiles_->part(job_->share(v).box, t, pass.versions[v].lag);
  };
  for (const int v : outputs_) {
    if (const Box3 box = part_of(v); !box.empty()) {
      job_->versions[v]->home.download(down, memory_->cells(v, box));
    }
  }
  for (int j = 0; j < pass.size(); ++j) {
    if (!pass.launch(j).saves) continue;
    const int v = pass.launches[j].operands[0].input;
    if (const Box3 box = intersect(part_of(v), pass.launch(j).box); !box.empty()) {
      download_to_sink(down, memory_->cells(v, box), job_->record(j).sink,
                       job_->versions[v]->extent);
    }
  }
}

void TileTransfers::retire_upload(std::int64_t t) const {
  for (const auto& [v, first] : dying_) {
    const std::int64_t next_plane = tiles_->plane(t + 1, job_->pass.versions[v].lag);
    job_->versions[v]->home.release_planes(first, next_plane, job_->pass.axis);
  }
}

}  // namespace spillway::detail
