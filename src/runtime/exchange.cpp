#include "runtime/exchange.hpp"

#include <algorithm>
#include <atomic>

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

/// The messages of one direction. Pages in the scratch file go through a few staging pages.
class Courier {
 public:
  Courier(Resources& resources, bool sending, std::exception_ptr& failure)
      : resources_(&resources), sending_(sending), failure_(&failure) {}

  void add(int peer, const Store& parcel) {
    for (std::size_t at = 0; at < parcel.size(); at += parcel.page_bytes()) {
      const Store::Spot spot = parcel.find(at);
      const std::size_t bytes = std::min(parcel.page_bytes(), parcel.size() - at);
      messages_.push_back({peer, bytes, [=, this] { return begin(spot, bytes); },
                           [=, this](std::byte* buffer) { end(spot, bytes, buffer); }});
      if (spot.memory == nullptr && pages_.size() < resources_->host.staging_pages()) {
        free_.push_back(pages_.emplace_back(resources_->host).get());
      }
    }
  }

  std::vector<Message> take_messages() { return std::move(messages_); }

 private:
  std::byte* begin(Store::Spot spot, std::size_t bytes) {
    if (spot.memory != nullptr || free_.empty()) return spot.memory;
    std::byte* page = free_.back();
    free_.pop_back();
    if (sending_) attempt(*failure_, [&] { resources_->scratch.read(spot.on_disk, bytes, page); });
    return page;
  }

  void end(Store::Spot spot, std::size_t bytes, std::byte* buffer) {
    if (spot.memory != nullptr) return;
    if (!sending_)
      attempt(*failure_, [&] { resources_->scratch.write(spot.on_disk, buffer, bytes); });
    free_.push_back(buffer);
  }

  Resources* resources_;
  bool sending_;
  std::exception_ptr* failure_;
  std::vector<Message> messages_;
  std::vector<StagingPage> pages_;
  std::vector<std::byte*> free_;
};

}  // namespace

std::vector<Exchange::Arrival> Exchange::lay_out(Resources& resources, const Job& job,
                                                 const std::vector<plan::Move>& moves,
                                                 Parcels& parcels) {
  const int rank = resources.comm.rank();
  const auto peer_of = [rank](const plan::Move& move) {
    return move.from == rank ? move.to : move.from;
  };
  std::vector<Arrival> placed;
  std::map<int, std::size_t> sizes;
  bool may_spill = true;
  for (const plan::Move& move : moves) {
    placed.push_back({move});
    if (move.from == move.to) continue;
    const Version& version = *job.versions[move.version];
    std::size_t& size = sizes[peer_of(move)];
    placed.back().offset = round_up<std::size_t>(size, 16);
    size = placed.back().offset + Dense{move.box, version.cell_bytes}.bytes();
    may_spill = may_spill && version.may_spill;
  }
  for (const auto& [peer, size] : sizes) {
    parcels[peer] = resources.make_store(size, may_spill);
    parcels[peer]->reserve(0, size);
  }
  for (Arrival& arrival : placed) {
    if (arrival.move.from != arrival.move.to) arrival.parcel = parcels[peer_of(arrival.move)].get();
  }
  return placed;
}

void Exchange::pack(Resources& resources, const Job& job, Lane& down) {
  const int rank = resources.comm.rank();
  arrivals_ = lay_out(resources, job, plan::moves_to(job.pass, rank), incoming_);
  const auto departures = lay_out(resources, job, plan::moves_from(job.pass, rank), outgoing_);
  if (departures.empty()) return;

  std::vector<HostCopy> copies;
  for (const auto& [move, parcel, offset] : departures) {
    const Version& version = *job.versions[move.version];
    const Dense packed{move.box, version.cell_bytes};
    resources.counts.bytes_between_ranks += packed.bytes();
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
  run_copies(resources, copies);
}

void Exchange::transmit(Resources& resources) {
  std::exception_ptr failure;
  Courier out(resources, true, failure);
  Courier in(resources, false, failure);
  for (const auto& [peer, parcel] : outgoing_) out.add(peer, *parcel);
  for (const auto& [peer, parcel] : incoming_) in.add(peer, *parcel);
  resources.comm.exchange(out.take_messages(), in.take_messages());
  outgoing_.clear();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace spillway::detail
