#include "exec/exchange.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include "exec/message_list.hpp"
#include "memory/copier.hpp"
#include "plan/window.hpp"

namespace spillway::detail {
namespace {

/// Boxes start at multiples of this in a parcel, which suits the widest loads.
constexpr std::size_t box_alignment = 16;

/// A parcel's pages in the scratch file go through staging pages.
void add_pages(MessageList& messages, int peer, const Store& parcel, Scratch& scratch) {
  for (std::size_t at = 0; at < parcel.size(); at += parcel.page_bytes()) {
    const Store::Spot spot = parcel.find(at);
    const std::size_t bytes = std::min(parcel.page_bytes(), parcel.size() - at);
    if (spot.memory != nullptr) {
      messages.add(peer, {spot.memory, bytes});
      continue;
    }
    messages.add_staged(peer, bytes, [=, &scratch, sending = messages.sending()](std::byte* page) {
      sending ? scratch.read(spot.on_disk, bytes, page) : scratch.write(spot.on_disk, page, bytes);
    });
  }
}

}  // namespace

Exchange::Exchange(Communicator& comm, Tiers& tiers, const Job& job)
    : comm_(&comm),
      tiers_(&tiers),
      job_(&job),
      incoming_(lay_out(plan::moves_to(job.pass, job.rank))),
      outgoing_(lay_out(plan::moves_from(job.pass, job.rank))) {}

int Exchange::peer_of(const plan::Move& move) const {
  return move.from == job_->rank ? move.to : move.from;
}

Dense Exchange::cells_of(const plan::Move& move) const {
  return {move.box, job_->versions[move.version]->cell_bytes};
}

Exchange::Side Exchange::lay_out(const std::vector<plan::Move>& moves) const {
  Side side;
  side.ghosts.reserve(moves.size());
  for (const plan::Move& move : moves) {
    Ghosts& ghosts = side.ghosts.emplace_back(Ghosts{move});
    if (move.from == move.to) continue;
    std::size_t& size = side.sizes[peer_of(move)];
    ghosts.offset = round_up(size, box_alignment);
    size = ghosts.offset + cells_of(move).bytes();
    side.may_spill = side.may_spill && job_->versions[move.version]->may_spill;
  }
  return side;
}

std::size_t Exchange::device_bytes() const {
  std::size_t bytes = 0;
  for (const Side* side : {&incoming_, &outgoing_}) {
    for (const auto& [peer, size] : side->sizes) bytes += round_up(size, plan::small_alignment);
  }
  return plan::buffer_bytes(bytes, tiers_->device.facts().granularity);
}

void Exchange::pack(Link* link, Lane& up, Lane& down) {
  link_ = link;
  link_ != nullptr ? allocate_on_device() : allocate_on_host();
  Copier copier(up, down);
  for (const Ghosts& ghosts : outgoing_.ghosts) {
    const Dense cells = cells_of(ghosts.move);
    copier.add(job_->versions[ghosts.move.version]->home, ghosts.packed, cells);
    comm_->sent.bytes += cells.bytes();
    if (link_ != nullptr) comm_->sent.device_bytes += cells.bytes();
  }
  copier.finish();
}

void Exchange::allocate_on_device() {
  buffer_ = tiers_->device_pool.take(std::array{SlotSize{device_bytes()}})[0];
  std::size_t at = 0;
  for (Side* side : {&incoming_, &outgoing_}) {
    for (const auto& [peer, size] : side->sizes) {
      side->parcels.push_back({peer, {buffer_->memory.get() + at, size}});
      at += round_up(size, plan::small_alignment);
    }
    for (auto& [move, offset, packed] : side->ghosts) {
      if (move.from == move.to) continue;
      const auto parcel = std::ranges::lower_bound(side->parcels, peer_of(move), {}, &Parcel::peer);
      packed = Home(&parcel->bytes[offset], cells_of(move), true);
    }
  }
}

void Exchange::allocate_on_host() {
  for (Side* side : {&incoming_, &outgoing_}) {
    for (const auto& [peer, size] : side->sizes) {
      side->stores[peer] = std::make_shared<Store>(*tiers_, size, side->may_spill);
      side->stores[peer]->reserve(0, size);
    }
    for (auto& [move, offset, packed] : side->ghosts) {
      if (move.from != move.to) packed = Home(side->stores[peer_of(move)], cells_of(move), offset);
    }
  }
}

void Exchange::transmit(const std::function<void()>& meanwhile) {
  const auto start = std::chrono::steady_clock::now();
  std::exception_ptr failure;
  const auto safely = [&] { attempt(failure, meanwhile); };
  if (link_ != nullptr) {
    link_->exchange(outgoing_.parcels, incoming_.parcels, safely);
  } else {
    MessageList out(tiers_->host, true, failure);
    MessageList in(tiers_->host, false, failure);
    for (const auto& [peer, store] : outgoing_.stores)
      add_pages(out, peer, *store, tiers_->scratch);
    for (const auto& [peer, store] : incoming_.stores) add_pages(in, peer, *store, tiers_->scratch);
    exchange_messages(*comm_, out.take(), in.take(), safely);
  }
  outgoing_ = {};
  comm_->sent.seconds +=
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace spillway::detail
