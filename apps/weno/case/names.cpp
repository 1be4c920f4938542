#include "weno/case/names.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cstdint>

namespace spillway::weno {
namespace {

constexpr std::size_t longest_shown = 72;

/// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edits_between(std::string_view a, std::string_view b) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i])) ==
           std::tolower(static_cast<unsigned char>(b[j]));
  };
  std::vector edits(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      std::size_t& least = edits[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      least = std::min({edits[i - 1][j] + 1, edits[i][j - 1] + 1,
                        edits[i - 1][j - 1] + (same(i - 1, j - 1) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i - 1, j - 2) && same(i - 2, j - 1)) {
        least = std::min(least, edits[i - 2][j - 2] + 1);
      }
    }
  }
  return edits.back().back();
}

}  // namespace

std::string in_quotes(std::string_view text) {
  std::size_t shown = std::min(text.size(), longest_shown);
  while (shown > 0 && shown < text.size() && (text[shown] & 0xC0) == 0x80) --shown;
  std::string quoted = "\"";
  for (const unsigned char c : text.substr(0, shown)) {
    constexpr std::string_view digits = "0123456789abcdef";
    if (c < 32 || c == 127) {
      quoted += {'\\', 'x', digits[c / 16], digits[c % 16]};
    } else {
      quoted += static_cast<char>(c);
    }
  }
  return quoted + (shown < text.size() ? "...\"" : "\"");
}

std::string nearest(std::string_view given, const Names& valid) {
  given = given.substr(0, longest_shown);
  // An abbreviation is near, however much it leaves out.
  return *std::ranges::min_element(valid, {}, [&](std::string_view name) {
    const bool abbreviated = given.size() >= 3 && name.starts_with(given);
    return abbreviated ? 3 : 2 * edits_between(given, name.substr(0, longest_shown));
  });
}

std::string unknown(std::string_view kind, std::string_view given, const Names& valid) {
  std::string text = "unknown " + std::string(kind) + ' ' + in_quotes(given) + "; the nearest is " +
                     in_quotes(nearest(given, valid)) + '.';
  if (valid.size() > 12) return text;
  for (const std::string& name : valid)
    text += (&name == valid.data() ? "\nValid here: " : ", ") + name;
  return text + '.';
}

std::string digest_of(std::string_view bytes) {
  std::uint64_t digest = 0xCBF29CE484222325U;
  for (const unsigned char byte : bytes) digest = (digest ^ byte) * 0x100000001B3U;
  return std::to_string(digest);
}

std::string text_of(double value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

}  // namespace spillway::weno
