#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "base/log.hpp"
#include "exec/drive.hpp"
#include "exec/residents.hpp"
#include "spillway/batches.hpp"

namespace spillway::detail {

/// One rank's batches in flight. Each keeps one pinned page from its fill to its drain, and they
/// take turns in a few device buffers. Unlike tiles, they may overtake each other.
class BatchPipeline final : public Polled {
 public:
  using Next = std::function<std::unique_ptr<Batch>(std::size_t bytes)>;

  /// Makes room on the device. `host_budget` is the least of any rank, which sets the size of a
  /// page. Throws BudgetError. `residents` and `log` must outlive it.
  BatchPipeline(std::string_view name, Next next, const BatchOptions& options, Residents& residents,
                std::uint64_t host_budget, const Log& log);

  /// Stops the batches that have not finished, and waits for them.
  ~BatchPipeline() override;

  bool advance() override;
  bool finished() override { return !next_ && items_.empty(); }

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

  [[nodiscard]] bool has_room() const;
  void start(std::unique_ptr<Batch> batch);
  bool step(Item& item);
  void enqueue(Item& item);
  void wipe();

  std::string name_;
  Next next_;  ///< Empty once it has given null.
  bool wipes_;
  Tiers* tiers_;
  const Log* log_;
  std::size_t bytes_ = 0;
  std::vector<Slot> slots_;
  std::size_t enqueued_ = 0;
  StagingPages pages_;
  Lane up_;
  Lane down_;
  std::list<Item> items_;  ///< Oldest first.
  std::atomic<bool> stop_ = false;
};

}  // namespace spillway::detail
