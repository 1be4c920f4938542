#pragma once

#include <cstddef>
#include <vector>

#include "base/box.hpp"
#include "base/strided.hpp"
#include "io/chunks.hpp"

namespace spillway::detail {

/// Evenly spaced cells of a box, as HDF5 uses the word, gathered in host memory.
class Hyperslab {
 public:
  /// Throws UsageError if a step is not above zero or the cells are too many.
  Hyperslab(const Box3& box, const Index3& step, std::size_t cell_bytes);

  /// Some of its cells, and the copy that picks them from where an array is stored.
  struct Pick {
    Box3 places;   ///< In the hyperslab.
    Index3 first;  ///< In the array.
    Block block;   ///< The array is near, and the picked cells are far, in C order.
  };

  /// What it wants of `part`, which is stored as `layout`, in picks of at most `bytes`.
  [[nodiscard]] std::vector<Pick> picks(const Box3& part, const Dense& layout,
                                        std::size_t bytes) const;

  /// Boxes that hold what it wants of `share`, with no gaps that are worth skipping.
  [[nodiscard]] std::vector<Box3> stretches(const Dense& share) const;

  /// The chunks that it wants any cells of, among those whose first cell is in `share`.
  [[nodiscard]] std::vector<Box3> chunks_met(const Chunks& chunks, const Box3& share) const;

  // Threads may call these at once for different cells.
  void put(const Box3& places, std::byte* picked);
  /// Takes what it wants of `cells`, which holds `part` in C order.
  void take(const Box3& part, std::byte* cells);

  [[nodiscard]] std::uint64_t digest() const;

  /// The cells in C order. Those not taken are zeros, so the ranks' words add up to the whole.
  [[nodiscard]] std::vector<Word>& words() { return words_; }

 private:
  [[nodiscard]] Box3 places_in(const Box3& part) const;
  [[nodiscard]] Index3 cell_at(const Index3& place) const;

  Box3 box_;
  Index3 step_;
  Index3 count_;
  std::size_t cell_bytes_;
  std::vector<Word> words_;
};

}  // namespace spillway::detail
