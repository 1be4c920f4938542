#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "common/png.hpp"

namespace spillway::weno {

/// A white picture to draw on, with its rows from the top down. It has its own letters, so that no
/// machine needs a font, and all draw the same bytes.
class Canvas {
 public:
  static constexpr double letter_width = 10.5;
  static constexpr double letter_height = 12;

  Canvas(std::int64_t width, std::int64_t height)
      : width_(width), height_(height), pixels_(width * height, {255, 255, 255}) {}

  [[nodiscard]] apps::Colour& at(std::int64_t column, std::int64_t row) {
    return pixels_[row * width_ + column];
  }

  /// Between the middles of two pixels.
  void line(double x0, double y0, double x1, double y1);

  /// Has digits, the marks of numbers, and the small letters of the fields' names. `y` is the
  /// middle of the line, and `x` lies the share `align` along it.
  void text(std::string_view words, double x, double y, double align);

  [[nodiscard]] std::vector<std::byte> png() const { return apps::encode_png(pixels_, width_); }

 private:
  std::int64_t width_;
  std::int64_t height_;
  std::vector<apps::Colour> pixels_;
};

}  // namespace spillway::weno
