#include "corners/results.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "common/png.hpp"
#include "spillway/error.hpp"

namespace spillway::corners {
namespace {

/// A name that a spreadsheet would take for a formula gets `./`, and still names the same file.
std::string csv_name(const std::string& file) {
  const auto first = static_cast<unsigned char>(file[0]);
  const bool risky = first <= ' ' || std::string_view("=+-@").find(file[0]) < 4 ||
                     file.starts_with("\xEF\xBC");  // Their full-width forms.
  std::string field = risky ? "\"./" : "\"";
  for (const char letter : file) field.append(letter == '"' ? 2 : 1, letter);
  return field + '"';
}

template <class Pixel>
std::vector<apps::Colour> thinned(const images::Image& image, std::int64_t step) {
  std::vector<Pixel> row(image.shape()[1]);
  std::vector<Pixel> kept;
  for (std::int64_t y = 0; y < image.shape()[0]; y += step) {
    image.read({{y, 0}, {y + 1, image.shape()[1]}}, row.data());
    for (std::size_t x = 0; x < row.size(); x += step) kept.push_back(row[x]);
  }
  // A camera of 12 bits would leave a picture of 16 nearly black.
  const int white = std::max<int>(std::ranges::max(kept), 255);
  std::vector<apps::Colour> colours;
  colours.reserve(kept.size());
  for (const Pixel pixel : kept) colours.emplace_back().fill(pixel * 255 / white);
  return colours;
}

}  // namespace

std::string csv_rows(const std::string& file, std::span<const Corner> corners, bool subpixel) {
  const std::string name = csv_name(file);
  std::string rows;
  const auto add = [&](auto... how) {
    std::array<char, 32> digits{};
    rows.append(1, ',').append(digits.data(),
                               std::to_chars(digits.begin(), digits.end(), how...).ptr);
  };
  for (const Corner& corner : corners) {
    rows += name;
    for (const auto& [pixel, offset] : {std::pair(corner.x, corner.dx), {corner.y, corner.dy}}) {
      subpixel ? add(pixel + offset / 1000.0, std::chars_format::fixed, 3) : add(pixel);
    }
    add(corner.response);
    rows += '\n';
  }
  return rows;
}

std::vector<std::byte> overlay(const images::Image& image, std::span<const Corner> corners) {
  const std::int64_t step = (std::max(image.shape()[0], image.shape()[1]) - 1) / 4096 + 1;
  const Box<2> all{{}, {(image.shape()[0] - 1) / step + 1, (image.shape()[1] - 1) / step + 1}};
  std::vector<apps::Colour> colours =
      image.bits() == 8 ? thinned<std::uint8_t>(image, step) : thinned<std::uint16_t>(image, step);
  const int radius = 4 + static_cast<int>(std::max(all.hi[0], all.hi[1]) / 512);
  for (const Corner& corner : corners) {
    for (int dy = -radius; dy <= radius; ++dy) {
      for (int dx = -radius; dx <= radius; ++dx) {
        const Index<2> at{corner.y / step + dy, corner.x / step + dx};
        const double distance = std::sqrt(dx * dx + dy * dy);
        if (!all.contains(at) || distance > radius + 0.5 ||
            (distance < 0.8 * radius && distance > 0))
          continue;
        colours[at[0] * all.hi[1] + at[1]] = {255, 32, 32};
      }
    }
  }
  return apps::encode_png(colours, all.hi[1]);
}

}  // namespace spillway::corners
