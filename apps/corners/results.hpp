#pragma once

#include <span>
#include <string>

#include "corners/detect.hpp"
#include "images/image.hpp"

namespace spillway::corners {

[[nodiscard]] std::string csv_rows(const std::string& file, std::span<const Corner> corners,
                                   bool subpixel);

/// A PNG of the image, thinned to at most 4,096 pixels a side, with a ring round each corner.
[[nodiscard]] std::vector<std::byte> overlay(const images::Image& image,
                                             std::span<const Corner> corners);

}  // namespace spillway::corners
