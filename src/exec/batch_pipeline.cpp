#include "exec/batch_pipeline.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/text.hpp"
#include "spillway/error.hpp"

namespace spillway::detail {
namespace {

/// One each for the three queues, and one to spare.
constexpr std::size_t most_slots = 4;

constexpr std::size_t batch_alignment = 256;

BudgetError too_little(std::string_view name, std::string_view tier, std::uint64_t needed,
                       std::uint64_t budget) {
  return BudgetError{
      fmt::format("\"{0}\" needs at least {1} of {2} memory, but the budget is {3}.\nRaise "
                  "--{2}-memory.",
                  name, format_bytes(needed), tier, format_bytes(budget))};
}

}  // namespace

BatchPipeline::BatchPipeline(std::string_view name, Next next, const BatchOptions& options,
                             Residents& residents, std::uint64_t host_budget, const Log& log)
    : name_(name),
      next_(std::move(next)),
      wipes_(options.wipe),
      tiers_(&residents.tiers()),
      log_(&log),
      pages_(tiers_->host),
      up_(*tiers_, Toward::near),
      down_(*tiers_, Toward::far) {
  const std::size_t least =
      round_up(std::clamp<std::size_t>(options.least_bytes, 1, GiB), batch_alignment);
  const std::size_t page = tiers_->host.page_bytes();
  const std::uint64_t budget = tiers_->device_pool.budget();
  if (least > HostPool::page_bytes_for(UINT64_MAX)) {
    throw UsageError(fmt::format("\"{}\" asks for batches of more than the limit of 8 MiB", name));
  }
  if (page < least) throw too_little(name, "host", HostPool::budget_for(least), host_budget);
  if (budget < 2 * least) throw too_little(name, "device", 2 * least, budget);
  const std::size_t wanted = std::min(options.bytes, budget / (2 * most_slots));
  bytes_ = std::clamp(wanted - wanted % batch_alignment, least, page);
  slots_.resize(std::min(most_slots, budget / (2 * bytes_)));
  residents.make_room(slots_.size() * 2 * bytes_);
}

BatchPipeline::~BatchPipeline() {
  stop_ = true;
  for (const Item& item : items_) {
    if (item.host_work.valid()) item.host_work.wait();
  }
  tiers_->device.abandon();
  if (wipes_) wipe();
}

bool BatchPipeline::advance() {
  bool moved = false;
  for (Item& item : items_) moved = step(item) || moved;
  items_.remove_if([](const Item& item) { return item.stage == Stage::done; });
  if (!next_ || !has_room()) return moved;
  if (std::unique_ptr<Batch> batch = next_(bytes_)) {
    start(std::move(batch));
  } else {
    next_ = nullptr;
  }
  return true;
}

bool BatchPipeline::has_room() const {
  if (items_.empty()) return true;
  if (items_.back().stage == Stage::filling && items_.back().batch->fills_in_turn) return false;
  return items_.size() < 2 * tiers_->host.staging_pages() &&
         items_.size() < 2 * static_cast<std::size_t>(tiers_->threads.size()) + most_slots;
}

void BatchPipeline::start(std::unique_ptr<Batch> batch) {
  if (pages_.all_taken()) pages_.add();
  Item& item = items_.emplace_back(Item{std::move(batch), pages_.take()});
  item.host_work = tiers_->threads.submit([this, &item] {
    Spanning span(tiers_->device.recorder(), SpanKind::file, "read");
    item.load = item.batch->fill({item.page, bytes_}, stop_);
    span.details.bytes(item.load.up);
  });
}

/// Takes a batch to its next stage, if it is ready for that.
bool BatchPipeline::step(Item& item) {
  if (item.stage == Stage::on_device) {
    if (item.batch->drains_in_turn && &item != &items_.front()) return false;
    if (!tiers_->device.done(item.ticket)) return false;
    item.stage = Stage::draining;
    item.host_work = tiers_->threads.submit([this, &item] {
      const Spanning span(tiers_->device.recorder(), SpanKind::file, "write", item.load.down);
      item.batch->drain({item.page, bytes_}, stop_);
    });
  } else if (!is_finished(item.host_work)) {
    return false;
  } else if (item.stage == Stage::filling) {
    enqueue(item);
  } else {
    item.stage = Stage::done;
    pages_.give_back(item.page);
  }
  return true;
}

void BatchPipeline::enqueue(Item& item) {
  const auto [up, down] = item.load;
  if (std::max(up, down) > bytes_) {
    throw UsageError(fmt::format("a batch of \"{}\" has {} bytes, and its buffer only {}", name_,
                                 std::max(up, down), bytes_));
  }
  item.stage = Stage::on_device;
  if (up == 0) return;
  Device& device = tiers_->device;
  Slot& slot = slots_[enqueued_++ % slots_.size()];
  if (!slot.buffer) slot.buffer = tiers_->device_pool.take(std::array{SlotSize{2 * bytes_}})[0];
  const std::span in(slot.buffer->memory.get(), up);
  const std::span out(in.data() + bytes_, bytes_);
  device.wait(Queue::compute, up_.copy_after(slot.free, in, item.page));
  device.launch({&name_, up + down},
                [in, out, batch = item.batch.get()](const Processor& processor) {
                  batch->compute(Worker(processor), in, out);
                });
  item.ticket = slot.free =
      down_.copy_after(device.ticket(Queue::compute), out.first(down), item.page);
}

void BatchPipeline::wipe() {
  parallel_for(tiers_->threads, std::ssize(pages_),
               [this](std::int64_t i) { explicit_bzero(pages_[i], bytes_); });
  try {
    for (const Slot& slot : slots_) {
      if (slot.buffer)
        tiers_->device.fill(Queue::compute, {.width = 2 * bytes_}, slot.buffer->memory.get(), 0);
    }
    await(tiers_->device, tiers_->device.ticket(Queue::compute));
  } catch (const DeviceError& error) {
    log_->warning(fmt::format("the device's memory could not be wiped: {}", error.what()));
  }
}

}  // namespace spillway::detail
