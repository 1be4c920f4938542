#include "memory/lane.hpp"

#include <cstring>
#include <utility>

#include "base/backoff.hpp"
#include "base/box.hpp"

namespace spillway::detail {
namespace {

/// Copies up to this size that follow each other go to the device together.
constexpr std::size_t short_copy = 512 * KiB;

}  // namespace

bool is_finished(std::future<void>& work) {
  if (!work.valid()) return true;
  if (work.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return false;
  work.get();
  return true;
}

Lane::~Lane() {
  if (!idle()) tiers_->device.abandon();
  const auto wait_for_files = [](const auto& items) {
    for (const Item& item : items) {
      if (item.file_work.valid()) item.file_work.wait();
    }
  };
  wait_for_files(waiting_);
  wait_for_files(writing_);
}

void Lane::add(Transfer transfer) {
  if (transfer.route == Transfer::Route::page) {
    pages_.back().push_back({transfer.block, transfer.near, transfer.far});
  } else if (transfer.route == Transfer::Route::pinned && transfer.block.bytes() <= short_copy) {
    if (waiting_.empty() || waiting_.back().short_copies.empty()) waiting_.push_back({transfer});
    waiting_.back().short_copies.push_back({transfer.block, transfer.near, transfer.far});
  } else {
    waiting_.push_back({std::move(transfer)});
  }
}

void Lane::end_batch() {
  waiting_.emplace_back();
  pages_.emplace_back();
}

void Lane::add_zeros(const OnDevice& cells) {
  add({.route = Transfer::Route::zeros,
       .block = block_of(cells.box, cells.layout, cells.layout),
       .near = cells.first});
}

void Lane::add_zeros(std::span<std::byte> device) {
  add({.route = Transfer::Route::zeros, .block = {.width = device.size()}, .near = device.data()});
}

void Lane::add_staged(const OnDevice& cells,
                      const std::function<void(const Dense&, std::byte*)>& io,
                      std::string_view access) {
  const std::size_t cell_bytes = cells.layout.cell_bytes;
  const auto most = static_cast<std::int64_t>(tiers_->host.page_bytes() / cell_bytes);
  for (const Box3& box : split(cells.box, most)) {
    const Dense part{box, cell_bytes};
    add({.route = Transfer::Route::staged,
         .block = block_of(box, cells.layout, part),
         .near = cells.at(box.lo),
         .io = [io, part](std::byte* page) { io(part, page); },
         .access = access});
  }
}

void Lane::add_small(std::byte* device, std::span<std::byte> host) {
  const bool up = toward_ == Toward::near;
  const std::size_t page_bytes = tiers_->host.page_bytes();
  for (std::size_t at = 0; at < host.size(); at += page_bytes) {
    const std::span<std::byte> part = host.subspan(at, std::min(page_bytes, host.size() - at));
    add({.route = Transfer::Route::small,
         .block = {.width = part.size()},
         .near = device + at,
         .io = [=](std::byte* page) {
           std::memcpy(up ? page : part.data(), up ? part.data() : page, part.size());
         }});
  }
}

Ticket Lane::copy_after(Ticket before, std::span<std::byte> device, std::byte* pinned) {
  tiers_->device.wait(queue(), before);
  if (!device.empty()) {
    enqueue({Transfer{.block = {.width = device.size()}, .near = device.data(), .far = pinned}});
  }
  return tiers_->device.ticket(queue());
}

void Lane::take_page(Item& item) {
  item.page = StagingPage(tiers_->host);
  ++staged_;
}

void Lane::start_file_work(Item& item) {
  if (!item.transfer) return;
  if (item.transfer->route == Transfer::Route::small) return item.transfer->io(item.page.get());
  Recorder* recorder = item.transfer->access.empty() ? nullptr : tiers_->device.recorder();
  item.file_work =
      tiers_->threads.submit([recorder, transfer = *item.transfer, page = item.page.get()] {
        const Spanning span(recorder, SpanKind::file, transfer.access, transfer.block.bytes());
        transfer.io(page);
      });
}

bool Lane::poll() {
  bool moved = false;
  for (; !copying_.empty() && tiers_->device.done(copying_.front().ticket); moved = true) {
    if (toward_ == Toward::far) {
      start_file_work(writing_.emplace_back(std::move(copying_.front())));
    } else {
      --staged_;
    }
    copying_.pop_front();
  }
  const std::size_t written =
      writing_.remove_if([](Item& item) { return is_finished(item.file_work); });
  staged_ -= written;
  for (; toward_ == Toward::near && started_ < waiting_.size(); ++started_) {
    Item& item = waiting_[started_];
    if (!item.staged()) continue;
    if (!has_page()) break;
    take_page(item);
    start_file_work(item);
    moved = true;
  }
  return moved || written > 0;
}

/// The batch's copies within the device run beside those that cross the bus.
void Lane::begin_batch() {
  Device& device = tiers_->device;
  if (!pages_.front().empty()) {
    device.wait(Queue::within, device.ticket(queue()));
    device.copy_many(Queue::within, std::move(pages_.front()), toward_);
    pages_copied_ = device.ticket(Queue::within);
  }
  pages_.pop_front();
  begun_ = true;
}

std::optional<Ticket> Lane::issue() {
  if (!begun_ && pages_.size() > 1) begin_batch();
  while (begun_) {
    Item& item = waiting_.front();
    if (toward_ == Toward::near) {
      if (started_ == 0) poll();
      if (started_ == 0 || !is_finished(item.file_work)) return std::nullopt;
      --started_;
    } else if (item.staged()) {
      if (!has_page()) return std::nullopt;
      take_page(item);
    }
    const bool last = !item.transfer;
    enqueue(item);
    if (item.staged()) {
      item.ticket = tiers_->device.ticket(queue());
      copying_.push_back(std::move(item));
    }
    waiting_.pop_front();
    if (!last) continue;
    begun_ = false;
    if (const auto ticket = std::exchange(pages_copied_, {})) tiers_->device.wait(queue(), *ticket);
    return tiers_->device.ticket(queue());
  }
  return std::nullopt;
}

void Lane::enqueue(const Item& item) {
  if (!item.transfer) return;
  const Transfer& transfer = *item.transfer;
  Device& device = tiers_->device;
  if (transfer.route == Transfer::Route::zeros) {
    return device.fill(queue(), transfer.block, transfer.near, 0);
  }
  auto& moved = toward_ == Toward::near ? tiers_->bytes_to_device : tiers_->bytes_from_device;
  if (!item.short_copies.empty()) {
    moved += copied_bytes(item.short_copies);
    return device.copy_many(queue(), item.short_copies, toward_);
  }
  std::byte* far = item.staged() ? item.page.get() + transfer.staged_at : transfer.far;
  device.copy(queue(), transfer.block, transfer.near, far, toward_);
  if (transfer.route != Transfer::Route::device) moved += transfer.block.bytes();
}

void Lane::finish() {
  end_batch();
  Ticket last;
  for (Backoff backoff; !idle();) {
    const std::optional<Ticket> issued = issue();
    last = issued.value_or(last);
    poll() || issued ? backoff.reset() : backoff.pause();
  }
  await(tiers_->device, last, tiers_->spins);
}

void await(Device& device, Ticket ticket, bool spins) {
  for (const Backoff backoff(spins); !device.done(ticket);) backoff.pause();
}

}  // namespace spillway::detail
