#include "weno/output/canvas.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace spillway::weno {
namespace {

/// A letter, and then its strokes. Each point is a column from 0 to 4 and a row from the bottom, on
/// which 2 is the line and 8 the top of a digit.
constexpr auto letters = std::to_array<std::string_view>({"0 120307183847433212",
                                                          "1 172822 1232",
                                                          "2 0718384746030242",
                                                          "3 07183847463525 354443321203",
                                                          "4 32380444",
                                                          "5 480805163645433212 1203",
                                                          "6 3818070312324344351504",
                                                          "7 08484722",
                                                          "8 15060718384746351504031232434435",
                                                          "9 1232434738180706153546",
                                                          ". 2222",
                                                          ", 2211",
                                                          "- 0545",
                                                          "+ 0545 2327",
                                                          "= 0444 0646",
                                                          "a 16364542 441403123243",
                                                          "c 4536160503123243",
                                                          "d 4842 4536160503123243",
                                                          "e 04444536160503123242",
                                                          "h 0802 0516364542",
                                                          "i 162622 2828 1232",
                                                          "l 18282332",
                                                          "m 0602 05162522 25364542",
                                                          "n 0602 0516364542",
                                                          "o 160503123243453616",
                                                          "p 0600 0516364543321203",
                                                          "r 1612 14263645",
                                                          "s 4616051434433202",
                                                          "t 1813223242 0636",
                                                          "u 0603123243 4642",
                                                          "v 062246",
                                                          "w 0612253246",
                                                          "x 0642 0246",
                                                          "y 0622 46221000",
                                                          "z 06460242"});

}  // namespace

void Canvas::line(double x0, double y0, double x1, double y1) {
  constexpr double reach = 1.2;  // Ink fades out over the last pixel of this.
  constexpr double ink = 32;
  const auto span = [](double a, double b, std::int64_t size) {
    return std::array{std::max<std::int64_t>(std::llround(std::min(a, b)) - 2, 0),
                      std::min<std::int64_t>(std::llround(std::max(a, b)) + 3, size)};
  };
  const double dx = x1 - x0;
  const double dy = y1 - y0;
  for (auto [row, rows] = span(y0, y1, height_); row < rows; ++row) {
    for (auto [column, columns] = span(x0, x1, width_); column < columns; ++column) {
      const double x = static_cast<double>(column) - x0;
      const double y = static_cast<double>(row) - y0;
      const double along =
          std::clamp((x * dx + y * dy) / std::max(dx * dx + dy * dy, 1e-9), 0.0, 1.0);
      const double away =
          std::sqrt((x - along * dx) * (x - along * dx) + (y - along * dy) * (y - along * dy));
      const auto grey =
          static_cast<std::uint8_t>(std::lerp(255.0, ink, std::clamp(reach - away, 0.0, 1.0)));
      for (std::uint8_t& channel : at(column, row)) channel = std::min(channel, grey);
    }
  }
}

void Canvas::text(std::string_view words, double x, double y, double align) {
  x -= align * letter_width * static_cast<double>(words.size());
  for (const char letter : words) {
    const auto* found =
        std::ranges::find(letters, letter, [](std::string_view each) { return each[0]; });
    const std::string_view strokes = found != letters.end() ? *found : "";
    const auto column = [&](std::size_t at) { return x + 2 + 1.75 * (strokes[at] - '0'); };
    const auto row = [&](std::size_t at) {
      return y + letter_height / 6 * ('5' - strokes[at + 1]);
    };
    for (std::size_t at = 2; at + 3 < strokes.size(); at += strokes[at + 2] == ' ' ? 3 : 2) {
      if (strokes[at + 2] != ' ') line(column(at), row(at), column(at + 2), row(at + 2));
    }
    x += letter_width;
  }
}

}  // namespace spillway::weno
