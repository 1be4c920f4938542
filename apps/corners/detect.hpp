#pragma once

// Harris's and Shi and Tomasi's corners with box windows. With box gradients too, that is LOCOCO:
// Mainali et al., IEEE TCSVT 21(4), 2011.

#include <cstdint>
#include <vector>

#include "spillway/array.hpp"

namespace spillway::corners {

inline constexpr int largest_window = 31;

struct Settings {
  bool sobel = false;
  bool harris = false;
  int window = 9;
  std::int64_t max_corners = 1000;  ///< 0 is all.
  double quality = 0.01;
  double min_distance = 10;
};

struct Corner {
  float response;
  std::int32_t y;
  std::int32_t x;
  std::int16_t dy;  ///< To the peak between the pixels, in thousandths.
  std::int16_t dx;

  /// The strongest first; of equals the later in the image, as in OpenCV.
  SPILLWAY_HOST_DEVICE friend bool operator<(const Corner& a, const Corner& b) {
    if (a.response != b.response) return a.response > b.response;
    return a.y != b.y ? a.y > b.y : a.x > b.x;
  }
};

/// The strongest first. `Pixel` is `uint8_t` or `uint16_t`.
template <class Pixel>
[[nodiscard]] std::vector<Corner> detect(Runtime& runtime, const Array<Pixel, 2>& image,
                                         const Settings& settings);

}  // namespace spillway::corners
