#include "runtime/traffic.hpp"

#include <algorithm>

namespace spillway::detail {
namespace {

std::size_t bytes_below(const Dense& share, std::int64_t plane) {
  return Dense{planes(share.box, share.box.lo[0], plane), share.cell_bytes}.bytes();
}

}  // namespace

Traffic::Traffic(Resources& resources, const Job& job, const WindowMemory& memory,
                 const Exchange& exchange, const plan::Sweep& sweep)
    : rank_(resources.comm.rank()),
      job_(&job),
      memory_(&memory),
      exchange_(&exchange),
      sweep_(&sweep) {
  for (int v = 0; v < std::ssize(job.versions); ++v) {
    const plan::PassVersion& planned = job.pass.versions[v];
    Version& version = *job.versions[v];
    const Dense share = version.share(rank_);
    if (planned.writer != plan::none) {
      if (!planned.kept || !job.pass.streamed) continue;
      version.store = resources.make_store(share.bytes(), version.may_spill);
      outputs_.push_back(v);
    } else if (version.origin != plan::Origin::stored) {
      unstored_inputs_.push_back(v);
    } else if (version.store && !planned.kept) {
      // On a periodic axis the first planes go up again at the end, as ghosts.
      std::int64_t read_again = share.box.lo[0];
      for (const Exchange::Arrival& arrival : exchange.arrivals()) {
        const plan::Move& move = arrival.move;
        if (move.version == v && move.from == rank_ && move.shift[0] > 0) {
          read_again = std::max(read_again, move.box.hi[0]);
        }
      }
      dying_.push_back({v, bytes_below(share, read_again)});
    }
  }
}

void Traffic::describe_upload(Lane& up, std::int64_t t, Cells which) const {
  for (const Exchange::Arrival& arrival : exchange_->arrivals()) {
    const bool own = arrival.move.from == rank_;
    if (which == Cells::all || own == (which == Cells::own)) upload_move(up, t, arrival);
  }
  if (which == Cells::others) return;
  for (const int v : unstored_inputs_) {
    const Version& version = *job_->versions[v];
    const Box3 part = sweep_->part(job_->pass.needed(v, rank_), t, job_->pass.versions[v].lag);
    if (part.empty()) continue;
    if (version.origin == plan::Origin::blank) {
      const std::span<std::byte> bytes = memory_->planes_of(v, part);
      up.add({.route = Transfer::Route::zeros,
              .block = {.width = bytes.size()},
              .near = bytes.data()});
      continue;
    }
    for (const Image& image : images(part, version.extent)) {
      upload(up, memory_->cells(v, image.box, image.shift), *version.source);
    }
  }
}

void Traffic::upload_move(Lane& up, std::int64_t t, const Exchange::Arrival& arrival) const {
  const plan::Move& move = arrival.move;
  const int v = move.version;
  const Version& version = *job_->versions[v];
  const Box3 box = sweep_->part(move.box, t, job_->pass.versions[v].lag + move.shift[0]);
  if (box.empty()) return;
  const OnDevice cells = memory_->cells(v, box, move.shift);
  if (arrival.on_device != nullptr) {
    const OnDevice parcel{move.box, arrival.on_device, {move.box, version.cell_bytes}};
    upload(up, cells, {box, parcel.at(box.lo), parcel.layout});
  } else if (arrival.store != nullptr) {
    transfer(up, cells, *arrival.store, {move.box, version.cell_bytes}, arrival.offset);
  } else if (!version.buffer) {
    transfer(up, cells, *version.store, version.share(rank_));
  } else if (!memory_->in_place(v) || move.shift != Index3{}) {
    upload(up, cells, in_buffer(version, box));
  }
}

void Traffic::describe_download(Lane& down, std::int64_t t) const {
  const plan::Pass& pass = job_->pass;
  const auto part_of = [&](int v) {
    return sweep_->part(job_->versions[v]->share(rank_).box, t, pass.versions[v].lag);
  };
  for (const int v : outputs_) {
    const Version& version = *job_->versions[v];
    if (const Box3 box = part_of(v); !box.empty()) {
      transfer(down, memory_->cells(v, box), *version.store, version.share(rank_));
    }
  }
  for (int j = 0; j < pass.size(); ++j) {
    if (!pass.launch(j).saves) continue;
    const int v = pass.launches[j].operands[0].input;
    if (const Box3 box = intersect(part_of(v), pass.launch(j).box); !box.empty()) {
      download(down, memory_->cells(v, box), job_->records[j].sink, job_->versions[v]->extent);
    }
  }
}

void Traffic::retire_upload(std::int64_t t) {
  for (Dying& input : dying_) {
    const Version& version = *job_->versions[input.version];
    const std::int64_t next_plane = sweep_->plane(t + 1, job_->pass.versions[input.version].lag);
    const std::size_t read = bytes_below(version.share(rank_), next_plane);
    version.store->release(input.released, read);
    input.released = std::max(input.released, read - read % version.store->page_bytes());
  }
}

}  // namespace spillway::detail
