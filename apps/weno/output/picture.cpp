#include "weno/output/picture.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <sstream>

#include "weno/case/stretch.hpp"

namespace spillway::weno {
namespace {

using apps::Colour;

constexpr double fewest_pixels = 800;  // Along the longer side.
constexpr std::int64_t most_pixels = 4096;
constexpr double thinnest = 1.0 / 16;

// The frame, in pixels.
constexpr int left = 104;
constexpr int above = 40;
constexpr int below = 56;
constexpr int gap = 20;
constexpr int bar = 18;
constexpr int right = gap + bar + 130;
constexpr int shortest_bar = 120;
constexpr int tick = 5;

// Lightness rises evenly along the first, so that it also reads in grey.
constexpr auto rising = std::to_array<Colour>(
    {{16, 14, 56}, {36, 62, 134}, {26, 122, 152}, {66, 174, 132}, {186, 208, 88}, {255, 244, 190}});
constexpr auto diverging = std::to_array<Colour>(
    {{18, 48, 110}, {84, 146, 204}, {250, 250, 248}, {222, 116, 82}, {112, 12, 32}});
constexpr auto shadow = std::to_array<Colour>({{0, 0, 0}, {255, 255, 255}});
constexpr Colour solid_colour{150, 132, 120};  // It is on none of the scales.

Colour colour_at(std::span<const Colour> scale, double share) {
  const double place = share * static_cast<double>(scale.size() - 1);
  const std::size_t lower = std::min(static_cast<std::size_t>(place), scale.size() - 2);
  Colour colour{};
  for (int k = 0; k < 3; ++k) {
    colour[k] = static_cast<std::uint8_t>(std::lround(
        std::lerp(scale[lower][k], scale[lower + 1][k], place - static_cast<double>(lower))));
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

std::string shown(double number, int digits = 5) {
  std::ostringstream text;
  text.precision(digits);
  text << number;
  return text.str();
}

/// Round numbers from `low` to `high`, at most `most` steps apart, with their shares of the way.
std::vector<std::pair<double, std::string>> ticks(double low, double high, double most) {
  const double size = std::max(std::abs(low), std::abs(high));
  if (!(high - low > 1e-9 * size) || !std::isfinite(size)) return {{0.5, shown(low)}};
  const double least = (high - low) / std::max(most, 2.0);
  double step = std::pow(10, std::floor(std::log10(least)));
  const int digits = 1 + static_cast<int>(std::log10(size / step) + 1);
  for (const double factor : {2.0, 2.5, 2.0}) step *= step < least ? factor : 1;
  std::vector<std::pair<double, std::string>> all;
  for (auto n = std::llround(std::ceil(low / step - 1e-6));
       static_cast<double>(n) <= high / step + 1e-6; ++n) {
    const double value = static_cast<double>(n) * step;
    all.emplace_back((value - low) / (high - low), shown(value, std::max(digits, 5)));
  }
  return all;
}

void outline(Canvas& canvas, double x, double width, double height) {
  for (const double row : {above - 1.0, above + height}) canvas.line(x - 1, row, x + width, row);
  for (const double column : {x - 1, x + width})
    canvas.line(column, above - 1, column, above + height);
}

}  // namespace

Painter::Painter(const Grid& grid, const Picture& picture)
    : grid_(grid), picture_(picture), axes_{picture.axis == 0 ? 1 : 0, picture.axis == 2 ? 1 : 2} {
  std::array<double, 2> length{};
  for (int k = 0; k < 2; ++k) {
    const std::int64_t cells = grid.cells[axes_[k]];
    step_[axes_[k]] = (cells - 1) / most_pixels + 1;
    values_[k] = (cells - 1) / step_[axes_[k]] + 1;
    length[k] = axes_[k] < grid.axes ? static_cast<double>(cells) * grid.width[axes_[k]] : 0;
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
  float least = NAN;  // As are the cells of bodies, which these two pass over.
  float most = NAN;
  for (const float value : values) {
    least = std::fmin(least, value);
    most = std::fmax(most, value);
  }
  if (std::isnan(least)) return {0, 0};
  if (picture_.field == Picture::Field::schlieren) return {0, most};
  if (picture_.field != Picture::Field::vorticity) return {least, most};
  const double strongest = std::max(std::abs(least), std::abs(most));
  return {-strongest, strongest};
}

std::vector<std::int64_t> Painter::sources(int k) const {
  const int axis = axes_[k];
  std::vector<std::int64_t> all(pixels_[k]);
  for (std::int64_t n = 0; n < pixels_[k]; ++n) {
    all[n] = (2 * n + 1) * values_[k] / (2 * pixels_[k]);
    if (!grid_.stretched(axis)) continue;
    const double share = (static_cast<double>(n) + 0.5) / static_cast<double>(pixels_[k]);
    const double place = std::lerp(grid_.face(axis, 0), grid_.face(axis, grid_.cells[axis]), share);
    all[n] = cell_at(grid_, axis, place) / step_[axis];
  }
  return all;
}

void Painter::draw_frame(Canvas& canvas, const std::array<double, 2>& range, double time) const {
  const auto width = static_cast<double>(pixels_[0]);
  const auto height = static_cast<double>(pixels_[1]);
  const auto axis_ticks = [&](int axis, double most) {
    return ticks(grid_.face(axis, 0), grid_.face(axis, grid_.cells[axis]), most);
  };
  outline(canvas, left, width, height);
  for (double free = 0; const auto& [share, label] : axis_ticks(axes_[0], width / 90)) {
    const double x = std::round(left - 1 + share * (width + 1));
    canvas.line(x, above + height, x, above + height + tick);
    const double half = Canvas::letter_width * static_cast<double>(label.size() + 1) / 2;
    if (x - half < free) continue;
    canvas.text(label, x, above + height + 18, 0.5);
    free = x + half;
  }
  canvas.text({&"xyz"[axes_[0]], 1}, left + width / 2, above + height + 40, 0.5);
  if (grid_.axes > 1) {
    for (const auto& [share, label] : axis_ticks(axes_[1], height / 45)) {
      const double y = std::round(above + height - share * (height + 1));
      canvas.line(left - 1 - tick, y, left - 1, y);
      canvas.text(label, left - 10, y, 1);
    }
    canvas.text({&"xyz"[axes_[1]], 1}, 4, above + height / 2, 0);
  }

  const std::int64_t rows = std::max<std::int64_t>(pixels_[1], shortest_bar);
  const auto tall = static_cast<double>(rows);
  const double edge = left + width + gap + bar;
  outline(canvas, edge - bar, bar, tall);
  for (std::int64_t row = 0; row < rows; ++row) {
    std::fill_n(&canvas.at(left + pixels_[0] + gap, above + row), bar,
                colour_of(picture_.field, 1 - (static_cast<double>(row) + 0.5) / tall));
  }
  for (const auto& [share, label] : ticks(range[0], range[1], std::min(tall / 30, 10.0))) {
    const double y = std::round(above + tall - share * (tall + 1));
    canvas.line(edge, y, edge + tick, y);
    canvas.text(label, edge + 9, y, 0);
  }

  std::string title = Picture::names.at(static_cast<int>(picture_.field));
  if (grid_.axes == 3)
    title += std::string(" at ") + "xyz"[picture_.axis] + " = " +
             shown(grid_.centre(picture_.axis, picture_.index), 4);
  title += ", t = " + shown(time, 6);
  const double room =
      left + width + right - Canvas::letter_width * static_cast<double>(title.size());
  canvas.text(title, std::clamp<double>(room - 8, 0, left - 2), above - 22, 0);
}

std::vector<std::byte> Painter::paint(const std::vector<float>& values, double time) const {
  const auto [low, high] = range(values);
  const double uniform = picture_.field == Picture::Field::schlieren ? 0 : 0.5;
  const bool framed = picture_.framed;
  Canvas canvas(
      pixels_[0] + (framed ? left + right : 0),
      framed ? above + std::max<std::int64_t>(pixels_[1] + below, shortest_bar + 16) : pixels_[1]);
  if (framed) draw_frame(canvas, {low, high}, time);
  const std::vector<std::int64_t> columns = sources(0);
  const std::vector<std::int64_t> rows = sources(1);
  for (std::int64_t down = 0; down < pixels_[1]; ++down) {
    const float* row = &values[rows.rbegin()[down] * values_[0]];
    Colour* pixel = &canvas.at(framed ? left : 0, down + (framed ? above : 0));
    for (const std::int64_t column : columns)
      *pixel++ = std::isnan(row[column])
                     ? solid_colour
                     : colour_of(picture_.field,
                                 high > low ? (row[column] - low) / (high - low) : uniform);
  }
  return canvas.png();
}

}  // namespace spillway::weno
