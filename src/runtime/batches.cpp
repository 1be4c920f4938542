#include "spillway/batches.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <list>

#include "base/backoff.hpp"
#include "base/patience.hpp"
#include "base/text.hpp"
#include "runtime/engine.hpp"

namespace spillway {
namespace detail {
namespace {

/// One each for the three queues, and one to spare.
constexpr std::size_t most_slots = 4;

/// One rank's batches in flight. Each has a pinned page, and they take turns in the device's slots.
class Conveyor {
 public:
  Conveyor(Engine& engine, std::string_view name, const BatchOptions& options)
      : resources_(&engine.resources()),
        label_(name),
        name_(concat('"', name, '"')),
        options_(options) {
    const std::size_t least =
        (std::clamp<std::size_t>(options.least_bytes, 1, GiB) + 255) / 256 * 256;
    const std::size_t page = resources_->host.page_bytes();
    const std::uint64_t budget = resources_->info.device_budget;
    if (least > HostPool::page_bytes_for(UINT64_MAX)) {
      throw UsageError(name_ + " asks for batches of more than the limit of 8 MiB");
    }
    if (page < least) {
      refuse("host", HostPool::budget_for(least), resources_->weakest.host_bytes);
    }
    if (budget < 2 * least) refuse("device", 2 * least, budget);
    bytes_ =
        std::clamp(std::min(options.bytes, budget / (2 * most_slots)) / 256 * 256, least, page);
    slots_.resize(std::min(most_slots, budget / (2 * bytes_)));
    Lane down(*resources_, Toward::far);
    try {
      engine.residents().make_room(down, slots_.size() * 2 * bytes_);
    } catch (...) {
      resources_->device->abandon();
      throw;
    }
  }

  /// Nothing may still use the pages and the slots when the members let go of them.
  ~Conveyor() {
    stop_ = true;
    for (const Item& item : items_) {
      if (item.host_work.valid()) item.host_work.wait();
    }
    resources_->device->abandon();
    if (options_.wipe) wipe();
  }
  Conveyor(const Conveyor&) = delete;
  Conveyor& operator=(const Conveyor&) = delete;

  /// Stops early, without an error of its own, if another rank has failed.
  void run(const std::function<std::unique_ptr<Batch>(std::size_t)>& next) {
    Communicator& comm = resources_->comm;
    Patience patience;
    bool more = true;
    for (Backoff backoff; more || !items_.empty();) {
      if (comm.alarm_raised()) return;
      bool moved = advance();
      if (more && has_room()) {
        more = start(next(bytes_));
        moved = true;
      }
      if (moved) {
        backoff.reset();
        patience.renew();
      } else {
        if (!options_.patient && patience.runs_out(comm.timeout())) give_up();
        backoff.pause();
      }
    }
  }

 private:
  enum class Stage : std::uint8_t { filling, on_device, draining, done };

  struct Item {
    std::unique_ptr<Batch> batch;
    std::byte* page = nullptr;
    Stage stage = Stage::filling;
    Batch::Load load{};
    std::future<void> host_work{};
    Ticket ticket{};
  };

  struct Slot {
    std::shared_ptr<DeviceBuffer> buffer;  ///< The input, and then the output.
    Ticket free;
  };

  [[noreturn]] void refuse(const char* tier, std::uint64_t needed, std::uint64_t budget) const {
    throw BudgetError(concat(name_, " needs at least ", format_bytes(needed), " of ", tier,
                             " memory, but the budget is ", format_bytes(budget), ".\nRaise --",
                             tier, "-memory."));
  }

  /// An exception would wait for the device on its way out.
  void give_up() const {
    Communicator& comm = resources_->comm;
    comm.abort(std::make_exception_ptr(DeviceError(
        concat("its device or its disk has not answered for ", comm.timeout(), " s in ", name_,
               ", so the job is ended. If it was only busy, raise --timeout."))));
  }

  [[nodiscard]] bool has_room() const {
    if (items_.empty()) return true;
    if (items_.back().stage == Stage::filling && items_.back().batch->fills_in_turn) return false;
    return items_.size() < 2 * resources_->host.staging_pages() &&
           items_.size() < 2 * static_cast<std::size_t>(resources_->io.size()) + most_slots;
  }

  bool start(std::unique_ptr<Batch> batch) {
    if (!batch) return false;
    if (spare_pages_.empty()) spare_pages_.push_back(pages_.emplace_back(resources_->host).get());
    Item& item = items_.emplace_back(Item{std::move(batch), spare_pages_.back()});
    spare_pages_.pop_back();
    item.host_work = resources_->io.submit([this, &item] {
      Spanning span(resources_->device->recorder(), SpanKind::file, "read");
      item.load = item.batch->fill({item.page, bytes_}, stop_);
      span.details.bytes(item.load.up);
    });
    return true;
  }

  /// True if any batch has taken a step.
  bool advance() {
    bool moved = false;
    for (Item& item : items_) {
      if (item.stage == Stage::on_device) {
        if (item.batch->drains_in_turn && &item != &items_.front()) continue;
        if (!resources_->device->done(item.ticket)) continue;
        item.stage = Stage::draining;
        item.host_work = resources_->io.submit([this, &item] {
          const Spanning span(resources_->device->recorder(), SpanKind::file, "write",
                              item.load.down);
          item.batch->drain({item.page, bytes_}, stop_);
        });
      } else {
        if (item.host_work.wait_for(std::chrono::seconds(0)) != std::future_status::ready) continue;
        item.host_work.get();
        if (item.stage == Stage::filling) {
          enqueue(item);
        } else {
          item.stage = Stage::done;
          spare_pages_.push_back(item.page);
        }
      }
      moved = true;
    }
    items_.remove_if([](const Item& item) { return item.stage == Stage::done; });
    return moved;
  }

  void enqueue(Item& item) {
    const auto [up, down] = item.load;
    if (std::max(up, down) > bytes_) {
      throw UsageError(concat("a batch of ", name_, " has ", std::max(up, down),
                              " bytes, and its buffer only ", bytes_));
    }
    item.stage = Stage::on_device;
    if (up == 0) return;
    Device& device = *resources_->device;
    Slot& slot = slots_[enqueued_++ % slots_.size()];
    if (!slot.buffer) {
      slot.buffer = resources_->device_pool.take(std::array{plan::SlotSize{2 * bytes_}})[0];
    }
    const std::span in(slot.buffer->memory.get(), up);
    const std::span out(in.data() + bytes_, bytes_);
    device.wait(Queue::up, slot.free);
    device.copy(Queue::up, {up}, in.data(), item.page, Toward::near);
    device.wait(Queue::compute, device.ticket(Queue::up));
    device.launch({&label_, up + down},
                  [in, out, batch = item.batch.get()](const Processor& processor) {
                    batch->compute(Worker(processor), in, out);
                  });
    device.wait(Queue::down, device.ticket(Queue::compute));
    if (down > 0) device.copy(Queue::down, {down}, out.data(), item.page, Toward::far);
    item.ticket = slot.free = device.ticket(Queue::down);
    resources_->counts.bytes_to_device += up;
    resources_->counts.bytes_from_device += down;
  }

  void wipe() {
    parallel_for(resources_->io, std::ssize(pages_),
                 [this](std::int64_t i) { explicit_bzero(pages_[i].get(), bytes_); });
    try {
      for (const Slot& slot : slots_) {
        if (!slot.buffer) continue;
        resources_->device->fill(Queue::compute, slot.buffer->memory.get(), 2 * bytes_, 0);
      }
      await(*resources_, resources_->device->ticket(Queue::compute));
    } catch (const DeviceError& error) {
      resources_->log.warning(concat("the device's memory could not be wiped: ", error.what()));
    }
  }

  Resources* resources_;
  std::string label_;
  std::string name_;  ///< In quotes.
  BatchOptions options_;
  std::size_t bytes_ = 0;
  std::vector<Slot> slots_;
  std::size_t enqueued_ = 0;
  std::vector<StagingPage> pages_;
  std::vector<std::byte*> spare_pages_;
  std::list<Item> items_;  ///< Oldest first.
  std::atomic<bool> stop_ = false;
};

}  // namespace
}  // namespace detail

void run_batches(Runtime& runtime, std::string_view name,
                 const std::function<std::unique_ptr<Batch>(std::size_t bytes)>& next,
                 const BatchOptions& options) {
  detail::Engine& engine = *runtime.engine();
  if (engine.is_dry()) throw UsageError("a dry run cannot run batches");
  engine.run_all();
  engine.comm().together(detail::concat("run the batches of \"", name, '"'));
  ++engine.resources().counts.passes;
  const detail::Engine::Busy busy(engine);
  engine.comm().together_with_alarm("finish the batches", [&] {
    const detail::Spanning span(engine.comm().recorder.get(), detail::SpanKind::pass, "batches");
    try {
      detail::Conveyor(engine, name, options).run(next);
    } catch (const DeviceError& error) {
      throw DeviceError(detail::concat(error.what(), " (in the batches of \"", name, "\")"));
    }
  });
}

Share share_of(const Runtime& runtime, std::uint64_t total) {
  const std::vector<double> weights =
      runtime.engine()->resources().options.weights.value_or(std::vector{1.0});
  const auto before = [&](int rank) {
    long double sum = 0;
    for (int each = 0; each < rank; ++each) sum += weights[each % weights.size()];
    return sum;
  };
  const auto cut = [&](int rank) {
    if (rank == runtime.ranks()) return total;
    return static_cast<std::uint64_t>(static_cast<long double>(total) * before(rank) /
                                      before(runtime.ranks()));
  };
  return {cut(runtime.rank()), cut(runtime.rank() + 1)};
}

}  // namespace spillway
