#pragma once

// Lanes move batches of transfers between the device and everywhere else. They never block: the
// caller polls them, so that one thread can keep files, both copy engines and MPI busy at once.

#include <deque>
#include <functional>
#include <future>
#include <list>
#include <optional>
#include <span>
#include <vector>

#include "memory/tiers.hpp"

namespace spillway::detail {

/// A box of an array, and where it is on the device.
struct OnDevice {
  Box3 box;
  std::byte* first = nullptr;  ///< The cell `box.lo`.
  Dense layout;                ///< Only its strides count.

  [[nodiscard]] std::byte* at(const Index3& cell) const {
    return first + (layout.offset(cell) - layout.offset(box.lo));
  }
};

/// One copy. Its `near` side is always device memory.
struct Transfer {
  enum class Route : std::uint8_t {
    pinned,  ///< `far` is host memory.
    device,  ///< `far` is device memory.
    page,    ///< The same, if it is small. It may overtake the others of its batch.
    zeros,   ///< Clears the near side.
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

/// The transfers of one direction, which run in the order that they are added. What they refer to
/// must outlive them. A lane that is destroyed before it is idle abandons the device's work.
class Lane {
 public:
  Lane(Tiers& tiers, Toward toward) : tiers_(&tiers), toward_(toward) {}
  ~Lane();
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;

  [[nodiscard]] Toward toward() const { return toward_; }
  [[nodiscard]] Queue queue() const { return toward_ == Toward::near ? Queue::up : Queue::down; }
  [[nodiscard]] Tiers& tiers() const { return *tiers_; }

  void add(Transfer transfer);
  void add_zeros(std::span<std::byte> device);
  void add_zeros(const OnDevice& cells);

  /// Passes the cells through staging pages. `io(part, page)` fills or drains each part in C order,
  /// on any thread. `access` is what a trace calls that, if it uses a file.
  void add_staged(const OnDevice& cells, const std::function<void(const Dense&, std::byte*)>& io,
                  std::string_view access = {});

  /// For tables and accumulators, which need not be pinned.
  void add_small(std::byte* device, std::span<std::byte> host);

  void end_batch();

  /// Enqueues a copy to or from pinned memory at once, to start when `before` is done.
  [[nodiscard]] Ticket copy_after(Ticket before, std::span<std::byte> device, std::byte* pinned);

  /// Starts the file work that can start and takes back finished pages. True if anything happened.
  bool poll();

  /// Enqueues what it can of the first batch. Once that is all of it, returns its ticket.
  [[nodiscard]] std::optional<Ticket> issue();

  /// True if more batches would let it read further ahead.
  [[nodiscard]] bool hungry() const {
    return staged_ > 0 && has_page() && started_ == waiting_.size();
  }
  [[nodiscard]] bool idle() const {
    return waiting_.empty() && copying_.empty() && writing_.empty() && pages_.back().empty();
  }

  /// Ends the batch and waits until everything is done.
  void finish();

 private:
  struct Item {
    std::optional<Transfer> transfer{};  ///< Empty at the end of a batch.
    std::vector<Copy> short_copies{};    ///< If there are any, `transfer` is the first.
    StagingPage page{};
    std::future<void> file_work{};
    Ticket ticket{};

    [[nodiscard]] bool staged() const { return transfer && transfer->io; }
  };

  [[nodiscard]] bool has_page() const { return staged_ < tiers_->host.staging_pages(); }
  void take_page(Item& item);
  void start_file_work(Item& item);
  void begin_batch();
  void enqueue(const Item& item);

  Tiers* tiers_;
  Toward toward_;
  std::size_t staged_ = 0;
  std::size_t started_ = 0;  ///< Waiting uploads whose reading has begun.
  std::deque<Item> waiting_;
  std::deque<Item> copying_;
  std::list<Item> writing_;
  std::deque<std::vector<Copy>> pages_{1};  ///< Of each batch that has not begun, and the open one.
  bool begun_ = false;
  std::optional<Ticket> pages_copied_;
};

/// Waits for the device to reach `ticket`.
void await(Device& device, Ticket ticket, bool spins = false);

/// True if there is no `work`, or it is done. Throws what it threw.
[[nodiscard]] bool is_finished(std::future<void>& work);

}  // namespace spillway::detail
