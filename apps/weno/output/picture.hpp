#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "weno/case/case.hpp"
#include "weno/output/canvas.hpp"

namespace spillway::weno {

/// Draws a slice in its true proportions, with the first of its axes to the right and the second
/// up.
class Painter {
 public:
  Painter(const Grid& grid, const Picture& picture);

  /// How many cells apart the values for `paint` lie. A large slice is thinned.
  [[nodiscard]] const Cell& step() const { return step_; }

  /// The values at the two ends of the colour scale.
  [[nodiscard]] std::array<double, 2> range(const std::vector<float>& values) const;

  /// A PNG file.
  [[nodiscard]] std::vector<std::byte> paint(const std::vector<float>& values, double time) const;

 private:
  /// The value that each pixel shows along the `k`th of the picture's axes.
  [[nodiscard]] std::vector<std::int64_t> sources(int k) const;
  void draw_frame(Canvas& canvas, const std::array<double, 2>& range, double time) const;

  Grid grid_;
  Picture picture_;
  std::array<int, 2> axes_;
  Cell step_ = {1, 1, 1};
  std::array<std::int64_t, 2> values_{};  ///< Across and up.
  std::array<std::int64_t, 2> pixels_{};
};

}  // namespace spillway::weno
