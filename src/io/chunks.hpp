#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <new>

#include "base/box.hpp"
#include "base/strided.hpp"

namespace spillway::detail {

/// An array that is read or written only in whole chunks. They form a grid that starts at the
/// origin, and those at the array's upper faces are clipped.
struct Chunks {
  /// Decodes a chunk into a buffer, or encodes it from there, in C order. The buffer has
  /// `buffer_bytes()`. Several threads may call it at once.
  using Codec = std::function<void(const Box3&, std::byte*)>;

  /// `chunk` is at least 1 on every axis.
  Chunks(const Index3& array, const Index3& chunk, std::size_t bytes_of_cell, Codec code = {});

  [[nodiscard]] std::size_t chunk_bytes() const { return Dense{{{}, shape}, cell_bytes}.bytes(); }
  [[nodiscard]] std::size_t buffer_bytes() const { return chunk_bytes() + work_bytes; }

  /// The most bytes that one chunk has of `box`.
  [[nodiscard]] std::size_t most_bytes_of(const Box3& box) const;

  /// The place in C order of the chunk that holds `cell`.
  [[nodiscard]] std::int64_t number_at(const Index3& cell) const;
  [[nodiscard]] Box3 chunk_at(const Index3& cell) const;

  /// How many chunks `box` meets, and the `i`th of those in C order.
  [[nodiscard]] std::int64_t count_in(const Box3& box) const;
  [[nodiscard]] Box3 chunk_in(const Box3& box, std::int64_t i) const;

  Index3 extent;
  Index3 shape;  ///< Of a whole chunk, which is no larger than the array.
  std::size_t cell_bytes;
  std::size_t work_bytes = 0;  ///< What the codec needs in its buffer after `chunk_bytes()`.
  bool may_spill = true;       ///< Chunks may wait in the scratch file.
  Codec codec;
};

/// A buffer for a chunk starts at a multiple of this, which is the most that a cell may ask for.
inline constexpr std::size_t chunk_alignment = 256;

/// Memory for chunks outside the budgets.
class ChunkOnHeap {
 public:
  explicit ChunkOnHeap(std::size_t bytes)
      : memory_(::operator new(bytes, std::align_val_t{chunk_alignment})) {}
  ~ChunkOnHeap() { ::operator delete(memory_, std::align_val_t{chunk_alignment}); }
  ChunkOnHeap(const ChunkOnHeap&) = delete;
  ChunkOnHeap& operator=(const ChunkOnHeap&) = delete;

  [[nodiscard]] std::byte* get() const { return static_cast<std::byte*>(memory_); }

 private:
  void* memory_;
};

/// The least host budget that has room for the buffer of a chunk.
[[nodiscard]] inline std::uint64_t least_budget_for(const Chunks& chunks) {
  return std::uint64_t{2} * chunks.buffer_bytes();
}

}  // namespace spillway::detail
