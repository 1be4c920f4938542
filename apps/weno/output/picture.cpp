#include "weno/output/picture.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "common/png.hpp"
#include "spillway/error.hpp"

namespace spillway::weno {
namespace {

using apps::Colour;

constexpr double fewest_pixels = 800;  // Along the longer side.
constexpr std::int64_t most_pixels = 4096;
constexpr double thinnest = 1.0 / 16;

// Lightness rises evenly along the first, so that it also reads in grey.
constexpr auto rising = std::to_array<Colour>(
    {{16, 14, 56}, {36, 62, 134}, {26, 122, 152}, {66, 174, 132}, {186, 208, 88}, {255, 244, 190}});
constexpr auto diverging = std::to_array<Colour>(
    {{18, 48, 110}, {84, 146, 204}, {250, 250, 248}, {222, 116, 82}, {112, 12, 32}});
constexpr auto shadow = std::to_array<Colour>({{0, 0, 0}, {255, 255, 255}});

Colour colour_at(std::span<const Colour> scale, double share) {
  const double place = share * static_cast<double>(scale.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(place), scale.size() - 2);
  Colour colour{};
  for (int k = 0; k < 3; ++k) {
    colour[k] = static_cast<std::uint8_t>(std::lround(
        std::lerp(scale[below][k], scale[below + 1][k], place - static_cast<double>(below))));
  }
  return colour;
}

Colour colour_of(Picture::Field field, double share) {
  share = share > 0 ? std::min(share, 1.0) : 0;
  // Shocks are far steeper than the waves and contacts that should show beside them.
  if (field == Picture::Field::schlieren) return colour_at(shadow, std::exp(-12 * share));
  if (field == Picture::Field::vorticity) return colour_at(diverging, share);
  return colour_at(rising, share);
}

}  // namespace

Painter::Painter(const Grid& grid, const Picture& picture) : picture_(picture) {
  const std::array<int, 2> axes = {picture.axis == 0 ? 1 : 0, picture.axis == 2 ? 1 : 2};
  std::array<double, 2> length{};
  for (int k = 0; k < 2; ++k) {
    const std::int64_t cells = grid.cells[axes[k]];
    step_[axes[k]] = (cells - 1) / most_pixels + 1;
    values_[k] = (cells - 1) / step_[axes[k]] + 1;
    length[k] = axes[k] < grid.axes ? static_cast<double>(cells) * grid.width[axes[k]] : 0;
  }
  // Square cells get the same whole number of pixels each way.
  const int longer = length[0] >= length[1] ? 0 : 1;
  const auto count = static_cast<double>(values_[longer]);
  const double side = count * std::ceil(fewest_pixels / count);
  for (int k = 0; k < 2; ++k) {
    pixels_[k] = std::llround(side * std::max(length[k] / length[longer], thinnest));
  }
}

std::array<double, 2> Painter::range(const std::vector<float>& values) const {
  if (picture_.range) return *picture_.range;
  const auto [least, most] = std::ranges::minmax(values);
  if (picture_.field == Picture::Field::schlieren) return {0, most};
  if (picture_.field != Picture::Field::vorticity) return {least, most};
  const double strongest = std::max(std::abs(least), std::abs(most));
  return {-strongest, strongest};
}

std::vector<std::byte> Painter::paint(const std::vector<float>& values) const {
  const auto [low, high] = range(values);
  const double uniform = picture_.field == Picture::Field::schlieren ? 0 : 0.5;
  std::vector<Colour> colours;
  colours.reserve(pixels_[0] * pixels_[1]);
  for (std::int64_t up = pixels_[1] - 1; up >= 0; --up) {
    const float* row = &values[(2 * up + 1) * values_[1] / (2 * pixels_[1]) * values_[0]];
    for (std::int64_t across = 0; across < pixels_[0]; ++across) {
      const double value = row[(2 * across + 1) * values_[0] / (2 * pixels_[0])];
      colours.push_back(
          colour_of(picture_.field, high > low ? (value - low) / (high - low) : uniform));
    }
  }
  return apps::encode_png(colours, pixels_[0]);
}

}  // namespace spillway::weno
