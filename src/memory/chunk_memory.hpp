#pragma once

// The host memory that chunks take: buffers to decode and encode them in, and slots to keep them in
// between. Any thread may use both. The tiers must outlive them.

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "io/chunks.hpp"
#include "memory/store.hpp"

namespace spillway::detail {

/// Contiguous buffers of one size, which threads take turns with.
class ChunkBuffers {
 public:
  /// Takes up to `most` buffers, and no more than fit a quarter of the host's pool, but at least
  /// one. If arrays have left the pool no piece that is large enough, they come from the heap, and
  /// then take at most 32 MiB unless one is larger.
  ChunkBuffers(HostPool& host, std::size_t bytes, std::size_t most);
  ~ChunkBuffers() { host_->give_back_run(run_); }
  ChunkBuffers(const ChunkBuffers&) = delete;
  ChunkBuffers& operator=(const ChunkBuffers&) = delete;

  /// How many it takes if the pool is empty.
  [[nodiscard]] static std::size_t count_for(const HostPool& host, std::size_t bytes,
                                             std::size_t most);

  /// All of them, for a caller that shares them out by itself.
  [[nodiscard]] std::span<std::byte* const> all() const { return free_; }

  /// Waits for a buffer and lends it to `work`.
  void use(const std::function<void(std::byte*)>& work);

 private:
  HostPool* host_;
  std::span<std::byte> run_;
  std::optional<ChunkOnHeap> heap_;
  std::mutex mutex_;
  std::condition_variable freed_;
  std::vector<std::byte*> free_;
};

/// Places of one size in stores: in host memory while there is any, and else in the scratch file.
/// A slot that is given back is used again, and its pages are kept to the end.
class ChunkSlots {
 public:
  struct Slot {
    std::size_t number = 0;
    const Store* store = nullptr;
    std::size_t offset = 0;
    bool spilled = false;  ///< It may lie in the scratch file.
    Dense layout;

    // Between the cells `box` here and those in `cells`, which stores `near`.
    void read(const Box3& box, const Dense& near, std::byte* cells) const;
    void write(const Box3& box, const Dense& near, std::byte* cells) const;
  };

  /// `bytes` is the size of a slot.
  ChunkSlots(Tiers& tiers, std::size_t bytes, bool may_spill);

  /// A slot that stores `layout`. Throws BudgetError if there is no room.
  [[nodiscard]] Slot take(const Dense& layout);
  void give_back(const Slot& slot);

 private:
  Tiers* tiers_;
  std::size_t bytes_;
  std::size_t slots_in_store_;
  bool may_spill_;
  std::mutex mutex_;
  std::deque<Store> stores_;
  std::set<std::size_t> free_;
  std::size_t made_ = 0;
};

}  // namespace spillway::detail
