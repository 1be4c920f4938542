#pragma once

#include <cstddef>
#include <vector>

#include "base/box.hpp"

namespace spillway::detail {

/// Evenly spaced cells of a box, gathered in host memory.
class Excerpt {
 public:
  /// Throws UsageError if a step is not above zero or the cells are too many.
  Excerpt(const Box3& box, const Index3& step, std::size_t cell_bytes);

  /// Takes what it wants of `cells`, which holds `part` in C order. Threads may call it at once for
  /// parts that do not overlap.
  void take(const Box3& part, const std::byte* cells);

  /// The cells in C order. Those not taken are zeros, so the ranks' words add up to the whole.
  [[nodiscard]] std::vector<Word>& words() { return words_; }

 private:
  Box3 box_;
  Index3 step_;
  Index3 count_;
  std::size_t cell_bytes_;
  std::vector<Word> words_;
};

}  // namespace spillway::detail
