#include "exec/exchange.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <set>
#include <utility>

#include "memory/copier.hpp"
#include "plan/window.hpp"

namespace spillway::detail {
namespace {

/// Boxes start at multiples of this in a parcel, which suits the widest loads.
constexpr std::size_t box_alignment = 16;

/// Packing keeps only so far ahead of sending, and leaves the cores to the thread that sends.
constexpr int waves_packed_ahead = 2;

}  // namespace

Exchange::Exchange(Communicator& comm, Tiers& tiers, const Job& job)
    : comm_(&comm),
      tiers_(&tiers),
      job_(&job),
      incoming_(
          lay_out(plan::moves_to(job.pass, job.rank, tiers.host.page_bytes()), &plan::Move::from)),
      outgoing_(
          lay_out(plan::moves_from(job.pass, job.rank, tiers.host.page_bytes()), &plan::Move::to)),
      packer_(tiers.threads) {}

Dense Exchange::cells_of(const plan::Move& move) const {
  return {move.box, job_->versions[move.version]->cell_bytes};
}

Exchange::Side Exchange::lay_out(const std::vector<plan::Move>& moves,
                                 int plan::Move::* peer) const {
  Side side{peer};
  side.ghosts.reserve(moves.size());
  for (const plan::Move& move : moves) {
    Ghosts& ghosts = side.ghosts.emplace_back(Ghosts{move});
    if (move.wave == plan::none) continue;
    std::size_t& bytes = side.peers[move.*peer].bytes;
    ghosts.offset = round_up(bytes, box_alignment);
    bytes = ghosts.offset + cells_of(move).bytes();
    side.parcels.try_emplace({move.wave, move.*peer}, Range{ghosts.offset}).first->second.end =
        bytes;
    side.may_spill = side.may_spill && job_->versions[move.version]->may_spill;
  }
  return side;
}

std::size_t Exchange::device_bytes() const {
  std::size_t bytes = 0;
  for (const Side* side : {&incoming_, &outgoing_}) {
    for (const auto& [rank, peer] : side->peers)
      bytes += round_up(peer.bytes, plan::small_alignment);
  }
  return plan::buffer_bytes(bytes, tiers_->device.facts().granularity);
}

void Exchange::allocate() {
  buffer_ = link_ != nullptr ? tiers_->device_pool.take(std::array{SlotSize{device_bytes()}})[0]
                             : nullptr;
  std::size_t at = 0;
  for (Side* side : {&incoming_, &outgoing_}) {
    for (auto& [rank, peer] : side->peers) {
      if (link_ != nullptr) {
        peer.on_device = buffer_->memory.get() + at;
        at += round_up(peer.bytes, plan::small_alignment);
      } else {
        peer.store = std::make_shared<Store>(*tiers_, peer.bytes, side->may_spill);
        peer.store->reserve(0, peer.bytes);
        staged_ = staged_ || peer.store->spilled();
      }
    }
    for (auto& [move, offset, packed] : side->ghosts) {
      if (move.wave == plan::none) continue;
      const Peer& peer = side->peers[move.*side->peer];
      packed = peer.store ? Home(peer.store, cells_of(move), offset)
                          : Home(peer.on_device + offset, cells_of(move), true);
    }
  }
}

/// A pass in core may overwrite its inputs, and the lanes need the staging pages.
bool Exchange::can_pack_later() const {
  if (!job_->pass.streamed || staged_) return false;
  std::set<int> versions;
  for (const Ghosts& ghosts : outgoing_.ghosts) versions.insert(ghosts.move.version);
  return std::ranges::all_of(versions, [&](int v) { return job_->versions[v]->home.in_pages(); });
}

void Exchange::pack(Link* link, Lane& up, Lane& down) {
  link_ = link;
  allocate();
  const bool later = can_pack_later();
  Copier copier(up, down);
  for (const Ghosts& ghosts : outgoing_.ghosts) {
    const Home& home = job_->versions[ghosts.move.version]->home;
    const Dense cells = cells_of(ghosts.move);
    later ? packer_.add(home, ghosts.packed, cells, ghosts.move.wave)
          : copier.add(home, ghosts.packed, cells);
  }
  copier.finish();
  arrived_ =
      incoming_.parcels.empty() ? Delivery::all_waves : incoming_.parcels.begin()->first.first;
  if (link_ != nullptr) return;
  out_ = list_messages(outgoing_, true);
  in_ = list_messages(incoming_, false);
}

/// A message is the part of a parcel that lies in one page.
std::unique_ptr<MessageList> Exchange::list_messages(const Side& side, bool sending) {
  auto list = std::make_unique<MessageList>(tiers_->host, sending, failure_);
  const std::size_t page_bytes = tiers_->host.page_bytes();
  for (const auto& [key, range] : side.parcels) {
    const auto [wave, peer] = key;
    for (std::size_t at = range.begin; at < range.end; at = round_up(at + 1, page_bytes)) {
      const Store::Spot spot = side.peers.at(peer).store->find(at);
      const std::size_t bytes = std::min(round_up(at + 1, page_bytes), range.end) - at;
      if (spot.memory != nullptr) {
        const auto when_ready = [this, spot, number = wave, sending] {
          return !sending || packer_.has_packed(number) ? spot.memory : nullptr;
        };
        list->add({peer, bytes, when_ready, [](std::byte*) {}, wave});
        continue;
      }
      const auto io = [=, &scratch = tiers_->scratch](std::byte* page) {
        if (!sending) return scratch.write(spot.on_disk, page, bytes);
        scratch.read(spot.on_disk, bytes, page);
        std::memmove(page, page + at % page_bytes, bytes);
      };
      list->add_staged(peer, bytes, io, wave);
    }
  }
  return list;
}

std::vector<Parcel> Exchange::parcels_of(const Side& side) {
  std::vector<Parcel> parcels;
  for (const auto& [key, range] : side.parcels) {
    const auto [wave, peer] = key;
    std::byte* first = side.peers.at(peer).on_device;
    parcels.push_back({peer, {first + range.begin, first + range.end}, wave});
  }
  return parcels;
}

void Exchange::start() {
  if (incoming_.parcels.empty() && outgoing_.parcels.empty()) return;
  for (const Ghosts& ghosts : outgoing_.ghosts) {
    comm_->sent.bytes += cells_of(ghosts.move).bytes();
    if (link_ != nullptr) comm_->sent.device_bytes += cells_of(ghosts.move).bytes();
  }
  start_ = std::chrono::steady_clock::now();
  span_.emplace(comm_->recorder.get(), SpanKind::wait, "exchange");
  delivery_ = link_ != nullptr ? link_->start(parcels_of(outgoing_), parcels_of(incoming_))
                               : start_messages(*comm_, out_->take(), in_->take());
  if (staged_) {
    finish();
  } else {
    advance();
  }
}

bool Exchange::advance() {
  if (!delivery_) return false;
  const int sent = std::min(delivery_->sent(), Delivery::all_waves - waves_packed_ahead);
  const bool packed = packer_.advance(sent + waves_packed_ahead);
  const bool moved = delivery_->advance();
  arrived_ = delivery_->arrived();
  if (delivery_->finished()) finish();
  return packed || moved;
}

void Exchange::finish() {
  if (!delivery_) return;
  packer_.stop();
  std::exchange(delivery_, nullptr)->finish(*comm_);
  arrived_ = Delivery::all_waves;
  span_.reset();
  out_.reset();
  in_.reset();
  outgoing_ = {&plan::Move::to};
  comm_->sent.seconds +=
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace spillway::detail
