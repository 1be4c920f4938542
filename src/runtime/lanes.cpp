#include "runtime/lanes.hpp"

#include "base/backoff.hpp"

namespace spillway::detail {
namespace {

/// Throws what the work threw.
bool is_finished(std::future<void>& work) {
  if (!work.valid()) return true;
  if (work.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return false;
  work.get();
  return true;
}

}  // namespace

Lane::~Lane() {
  const auto wait_for_files = [](const auto& items) {
    for (const Item& item : items) {
      if (item.file_work.valid()) item.file_work.wait();
    }
  };
  wait_for_files(waiting_);
  wait_for_files(writing_);
}

void Lane::take_page(Item& item) {
  item.page = StagingPage(resources_->host);
  ++staged_;
}

void Lane::start_file_work(Item& item) {
  if (!item.transfer) return;
  if (item.transfer->route == Transfer::Route::small) return item.transfer->io(item.page.get());
  Recorder* recorder = item.transfer->access.empty() ? nullptr : resources_->device->recorder();
  item.file_work =
      resources_->io.submit([recorder, transfer = *item.transfer, page = item.page.get()] {
        const Spanning span(recorder, SpanKind::file, transfer.access, transfer.block.bytes());
        transfer.io(page);
      });
}

bool Lane::poll() {
  bool moved = false;
  for (; !copying_.empty() && resources_->device->done(copying_.front().ticket); moved = true) {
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

std::optional<Ticket> Lane::issue() {
  while (!waiting_.empty()) {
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
      item.ticket = resources_->device->ticket(queue());
      copying_.push_back(std::move(item));
    }
    waiting_.pop_front();
    if (last) return resources_->device->ticket(queue());
  }
  return std::nullopt;
}

void Lane::enqueue(const Item& item) {
  if (!item.transfer) return;
  const Transfer& transfer = *item.transfer;
  Device& device = *resources_->device;
  if (transfer.route == Transfer::Route::zeros) {
    return device.fill(queue(), transfer.near, transfer.block.width, 0);
  }
  std::byte* far = item.staged() ? item.page.get() + transfer.staged_at : transfer.far;
  device.copy(queue(), transfer.block, transfer.near, far, toward_);
  if (transfer.route == Transfer::Route::device) return;
  Statistics& counts = resources_->counts;
  (toward_ == Toward::near ? counts.bytes_to_device : counts.bytes_from_device) +=
      transfer.block.bytes();
}

void Lane::finish() {
  end_batch();
  Ticket last;
  for (Backoff backoff; !idle();) {
    const std::optional<Ticket> issued = issue();
    last = issued.value_or(last);
    poll() || issued ? backoff.reset() : backoff.pause();
  }
  await(*resources_, last);
}

void await(Resources& resources, Ticket ticket) {
  for (const Backoff backoff; !resources.device->done(ticket);) backoff.pause();
}

}  // namespace spillway::detail
