#include "runtime/exchange.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>

#include "runtime/courier.hpp"
#include "runtime/transfers.hpp"

namespace spillway::detail {
namespace {

/// At most a page of cells, from a version's store to a parcel.
struct HostCopy {
  const Version* version;
  Box3 box;
  const Store* parcel;
  std::size_t offset;
};

void run_copies(Resources& resources, const std::vector<HostCopy>& copies) {
  const std::size_t workers = std::min({copies.size(), resources.host.staging_pages(),
                                        static_cast<std::size_t>(resources.io.size())});
  std::vector<StagingPage> pages;
  pages.reserve(2 * workers);
  for (std::size_t i = 0; i < 2 * workers; ++i) pages.emplace_back(resources.host);
  std::atomic<std::size_t> next = 0;
  parallel_for(resources.io, static_cast<std::int64_t>(workers), [&](std::int64_t worker) {
    std::byte* packed = pages[2 * worker].get();
    for (std::size_t i = next++; i < copies.size(); i = next++) {
      const HostCopy& copy = copies[i];
      const Dense share = copy.version->share(resources.comm.rank());
      const Block block = block_of(copy.box, {copy.box, share.cell_bytes}, share);
      copy.version->store->read(block, share.offset(copy.box.lo), packed,
                                pages[2 * worker + 1].get());
      copy.parcel->write({.width = block.bytes()}, copy.offset, packed);
    }
  });
}

/// A parcel's pages in the scratch file go through staging pages.
void add_pages(Courier& courier, int peer, const Store& parcel, Scratch& scratch, bool sending) {
  for (std::size_t at = 0; at < parcel.size(); at += parcel.page_bytes()) {
    const Store::Spot spot = parcel.find(at);
    const std::size_t bytes = std::min(parcel.page_bytes(), parcel.size() - at);
    if (spot.memory != nullptr) {
      courier.add(peer, {spot.memory, bytes});
    } else {
      courier.add_staged(peer, bytes, [=, &scratch](std::byte* page) {
        sending ? scratch.read(spot.on_disk, bytes, page)
                : scratch.write(spot.on_disk, page, bytes);
      });
    }
  }
}

}  // namespace

Exchange::Exchange(Resources& resources, const Job& job)
    : resources_(&resources),
      job_(&job),
      incoming_(lay_out(plan::moves_to(job.pass, resources.comm.rank()))),
      outgoing_(lay_out(plan::moves_from(job.pass, resources.comm.rank()))) {}

int Exchange::peer_of(const plan::Move& move) const {
  return move.from == resources_->comm.rank() ? move.to : move.from;
}

Exchange::Side Exchange::lay_out(const std::vector<plan::Move>& moves) const {
  Side side;
  for (const plan::Move& move : moves) {
    side.places.push_back({move});
    if (move.from == move.to) continue;
    const Version& version = *job_->versions[move.version];
    std::size_t& size = side.sizes[peer_of(move)];
    side.places.back().offset = round_up<std::size_t>(size, 16);
    size = side.places.back().offset + Dense{move.box, version.cell_bytes}.bytes();
    side.may_spill = side.may_spill && version.may_spill;
  }
  return side;
}

std::size_t Exchange::device_bytes() const {
  std::size_t bytes = 0;
  for (const Side* side : {&incoming_, &outgoing_}) {
    for (const auto& [peer, size] : side->sizes) bytes += round_up(size, plan::small_alignment);
  }
  return plan::buffer_bytes(bytes, resources_->mine.granularity);
}

void Exchange::pack(bool on_device, Lane& up, Lane& down) {
  on_device_ = on_device;
  on_device ? pack_on_device(up) : pack_on_host(down);
  for (const Arrival& departure : outgoing_.places) {
    const plan::Move& move = departure.move;
    const std::size_t bytes = Dense{move.box, job_->versions[move.version]->cell_bytes}.bytes();
    resources_->counts.bytes_between_ranks += bytes;
    if (on_device) resources_->counts.bytes_between_devices += bytes;
  }
}

void Exchange::pack_on_device(Lane& up) {
  buffer_ = resources_->device_pool.take(std::array{plan::SlotSize{device_bytes()}})[0];
  std::size_t at = 0;
  for (Side* side : {&incoming_, &outgoing_}) {
    for (const auto& [peer, size] : side->sizes) {
      side->parcels.push_back({peer, {buffer_->memory.get() + at, size}});
      at += round_up(size, plan::small_alignment);
    }
    for (Arrival& place : side->places) {
      if (place.move.from == place.move.to) continue;
      const auto parcel =
          std::ranges::lower_bound(side->parcels, peer_of(place.move), {}, &Parcel::peer);
      place.on_device = &parcel->bytes[place.offset];
    }
  }
  for (const Arrival& departure : outgoing_.places) {
    const Box3& box = departure.move.box;
    const Version& version = *job_->versions[departure.move.version];
    const OnDevice packed{box, departure.on_device, {box, version.cell_bytes}};
    if (version.buffer) {
      upload(up, packed, in_buffer(version, box));
    } else {
      transfer(up, packed, *version.store, version.share(resources_->comm.rank()));
    }
  }
  up.finish();
}

void Exchange::pack_on_host(Lane& down) {
  for (Side* side : {&incoming_, &outgoing_}) {
    for (const auto& [peer, size] : side->sizes) {
      (side->stores[peer] = resources_->make_store(size, side->may_spill))->reserve(0, size);
    }
    for (Arrival& place : side->places) {
      if (place.move.from != place.move.to) place.store = side->stores[peer_of(place.move)].get();
    }
  }
  if (outgoing_.places.empty()) return;

  std::vector<HostCopy> copies;
  for (const auto& [move, parcel, unused, offset] : outgoing_.places) {
    const Version& version = *job_->versions[move.version];
    const Dense packed{move.box, version.cell_bytes};
    if (version.buffer) {
      transfer(down, in_buffer(version, move.box), *parcel, packed, offset);
      continue;
    }
    const auto most = static_cast<std::int64_t>(parcel->page_bytes() / version.cell_bytes);
    for (const Box3& part : split(move.box, most)) {
      copies.push_back({&version, part, parcel, offset + packed.offset(part.lo)});
    }
  }
  down.finish();
  run_copies(*resources_, copies);
}

void Exchange::transmit(const std::function<void()>& meanwhile) {
  const auto start = std::chrono::steady_clock::now();
  std::exception_ptr failure;
  const auto safely = [&] { attempt(failure, meanwhile); };
  if (on_device_) {
    resources_->link->exchange(outgoing_.parcels, incoming_.parcels, safely);
  } else {
    Courier out(resources_->host, true, failure);
    Courier in(resources_->host, false, failure);
    for (const auto& [peer, store] : outgoing_.stores)
      add_pages(out, peer, *store, resources_->scratch, true);
    for (const auto& [peer, store] : incoming_.stores)
      add_pages(in, peer, *store, resources_->scratch, false);
    exchange_messages(resources_->comm, out.take_messages(), in.take_messages(), safely);
    outgoing_.stores.clear();
  }
  resources_->counts.exchange_seconds +=
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace spillway::detail
