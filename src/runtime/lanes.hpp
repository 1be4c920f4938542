#pragma once

// Lanes move batches of transfers between the device and everywhere else. They never block: the
// caller polls them, so that one thread can keep files, both copy engines and MPI busy at once.

#include <deque>
#include <functional>
#include <future>
#include <list>
#include <optional>

#include "runtime/resources.hpp"

namespace spillway::detail {

struct Transfer {
  enum class Route : std::uint8_t {
    pinned,  ///< `far` is host memory.
    device,  ///< `far` is device memory.
    zeros,   ///< Clears `block.width` bytes.
    staged,  ///< The far side is at `staged_at` in a staging page, which `io` fills or drains.
    small,   ///< The same, with an `io` too quick to be worth a thread.
  };

  Route route = Route::pinned;
  Block block;
  std::byte* near = nullptr;
  std::byte* far = nullptr;
  std::size_t staged_at = 0;
  std::function<void(std::byte* page)> io{};
  std::string_view access{};  ///< What a trace calls `io`, if that uses a file.
};

/// Before a lane that is not idle is destroyed, the device must have been abandoned.
class Lane {
 public:
  Lane(Resources& resources, Toward toward) : resources_(&resources), toward_(toward) {}
  ~Lane();
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;

  [[nodiscard]] Toward toward() const { return toward_; }
  [[nodiscard]] Queue queue() const { return toward_ == Toward::near ? Queue::up : Queue::down; }
  [[nodiscard]] Resources& resources() const { return *resources_; }

  void add(Transfer transfer) { waiting_.push_back({std::move(transfer)}); }
  void end_batch() { waiting_.emplace_back(); }

  /// Starts the file work that can start and takes back finished pages. True if anything happened.
  bool poll();

  /// Enqueues what it can of the first batch. Once that is all of it, returns its ticket.
  [[nodiscard]] std::optional<Ticket> issue();

  /// True if more batches would let it read further ahead.
  [[nodiscard]] bool hungry() const {
    return staged_ > 0 && has_page() && started_ == waiting_.size();
  }
  [[nodiscard]] bool idle() const {
    return waiting_.empty() && copying_.empty() && writing_.empty();
  }

  /// Ends the batch and waits until everything is done.
  void finish();

 private:
  struct Item {
    std::optional<Transfer> transfer{};  ///< Empty at the end of a batch.
    StagingPage page{};
    std::future<void> file_work{};
    Ticket ticket{};

    [[nodiscard]] bool staged() const { return transfer && transfer->io; }
  };

  [[nodiscard]] bool has_page() const { return staged_ < resources_->host.staging_pages(); }
  void take_page(Item& item);
  void start_file_work(Item& item);
  void enqueue(const Item& item);

  Resources* resources_;
  Toward toward_;
  std::size_t staged_ = 0;
  std::size_t started_ = 0;  ///< Waiting uploads whose reading has begun.
  std::deque<Item> waiting_;
  std::deque<Item> copying_;
  std::list<Item> writing_;
};

/// Waits for the device to reach `ticket`.
void await(Resources& resources, Ticket ticket);

}  // namespace spillway::detail
