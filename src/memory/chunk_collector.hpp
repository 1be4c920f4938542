#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "io/chunks.hpp"
#include "memory/chunk_memory.hpp"

namespace spillway::detail {

/// Puts boxes of a rank's share together into chunks, and encodes each chunk as soon as it is
/// whole. Of a chunk that reaches into other shares, it keeps this rank's part.
class ChunkCollector {
 public:
  /// `tiers` must outlive it.
  ChunkCollector(Tiers& tiers, std::shared_ptr<const Chunks> chunks, const Box3& share)
      : tiers_(&tiers),
        chunks_(std::move(chunks)),
        share_(share),
        slots_(tiers, chunks_->most_bytes_of(share), chunks_->may_spill) {}

  /// Takes the cells of `part` in C order, and has the file threads help to encode them in
  /// `buffers`. Several threads may call it at once, and each cell is given once. Throws
  /// BudgetError if a chunk finds no room to wait in.
  void put(const Dense& part, std::byte* cells, ChunkBuffers& buffers);

  // These two come after the last `put`.

  /// The chunks that it has only a part of, in C order.
  [[nodiscard]] std::vector<Box3> unfinished() const;

  /// Copies the cells `box` of one of those to `cells`, which stores `layout`.
  void read(const Box3& box, const Dense& layout, std::byte* cells) const;

 private:
  struct Entry {
    ChunkSlots::Slot slot;
    std::int64_t missing = 0;  ///< Of the whole chunk's cells.
  };

  void add(const Box3& chunk, const Dense& part, std::byte* cells, ChunkBuffers& buffers);

  Tiers* tiers_;
  std::shared_ptr<const Chunks> chunks_;
  Box3 share_;
  ChunkSlots slots_;
  std::mutex mutex_;
  std::map<std::int64_t, Entry> entries_;
};

}  // namespace spillway::detail
