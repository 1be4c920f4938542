#pragma once

#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "io/chunks.hpp"
#include "memory/chunk_memory.hpp"

namespace spillway::detail {

/// Serves boxes of an array that is read in chunks, and decodes each chunk once.
///
/// It is told beforehand which cells will be read, and keeps a chunk from the first read that meets
/// it until all its expected cells have been read. So the order of the reads decides only how much
/// is kept. A chunk that finds no room in the host's pool or the scratch file is decoded again.
class ChunkCache {
 public:
  /// `tiers` and `buffers` must outlive it.
  ChunkCache(Tiers& tiers, ChunkBuffers& buffers, std::shared_ptr<const Chunks> chunks)
      : tiers_(&tiers), buffers_(&buffers), chunks_(std::move(chunks)) {}

  // These two come before the first read.

  /// Each cell of `box` will be read one more time.
  void expect(const Box3& box);

  /// The expected reads will leave out `box`, whose cells they get from a copy. If that is
  /// `unmade`, `box` is read once to make it. A later call replaces an earlier one.
  void expect_copy(const Box3& box, bool unmade);

  /// Stores the cells of `box` in C order, and has the file threads help to decode them. Any thread
  /// may call it. Once the codec has thrown, every read throws the same.
  void read(const Box3& box, std::byte* to);

 private:
  struct Entry {
    std::int64_t unread = 0;  ///< Of its expected cells.
    int readers = 0;
    bool decoding = false;
    std::optional<ChunkSlots::Slot> slot{};
  };

  void widen_hull(const Box3& box);
  [[nodiscard]] std::int64_t expected_of(const Box3& chunk) const;

  /// Copies what `chunk` has of `wanted`. Unless it `waits`, returns false if another thread is
  /// decoding that chunk.
  bool serve(const Box3& chunk, const Dense& wanted, std::byte* to, bool waits);
  [[nodiscard]] std::optional<ChunkSlots::Slot> decode(const Box3& chunk, const Dense& wanted,
                                                       std::byte* to, bool keep);

  Tiers* tiers_;
  ChunkBuffers* buffers_;
  std::shared_ptr<const Chunks> chunks_;
  std::vector<Box3> expected_;
  Box3 copy_;
  bool copy_unmade_ = false;
  Box3 hull_;  ///< Around the expected boxes. Nothing outside it is kept.
  std::unique_ptr<ChunkSlots> slots_;

  std::mutex mutex_;
  std::condition_variable decoded_;
  std::unordered_map<std::int64_t, Entry> entries_;
  std::exception_ptr failure_;
};

}  // namespace spillway::detail
