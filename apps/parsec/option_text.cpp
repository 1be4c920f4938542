#include "parsec/option_text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "spillway/error.hpp"
#include "spillway/files.hpp"

namespace spillway::parsec {
namespace {

constexpr std::array<std::string_view, 9> columns{"spot price",    "strike",     "rate",
                                                  "dividend rate", "volatility", "time",
                                                  "type",          "dividends",  "reference price"};

std::string text_of(const InputFile& file, std::uint64_t first, std::uint64_t bytes) {
  std::string text(std::min(bytes, std::max(file.stamp().bytes, first) - first), '\0');
  file.read(first, std::as_writable_bytes(std::span(text)));
  return text;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line(
      text.begin(), std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  return line;
}

/// Empty if the line has no more.
std::string_view take_word(std::string_view& line) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  const auto* first = std::ranges::find_if_not(line, is_blank);
  const auto* last = std::find_if(first, line.end(), is_blank);
  line = {last, line.end()};
  return {first, last};
}

template <class T>
bool parse(std::string_view word, T& value) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  return error == std::errc{} && end == word.end();
}

std::string shown(std::string_view word) {
  std::string text(word.substr(0, 40));
  std::ranges::replace_if(text, [](char c) { return c < ' ' || c > '~'; }, '?');
  return '"' + text + '"';
}

/// What is wrong with a line, if anything. Within these limits no step of the pricing overflows.
std::string parse_option(std::string_view line, Option& option, bool& has_dividends) {
  std::array<double, columns.size()> values{};
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::string_view word = take_word(line);
    const auto fault = [&](const char* what) {
      return "the " + std::string(columns[i]) + ", " + shown(word) + ", is " + what;
    };
    if (word.empty()) return "an option has 9 columns, and this line has " + std::to_string(i);
    if (columns[i] == "type") {
      if (word.size() > 1 || std::string_view("CcPp").find(word[0]) > 3)
        return fault("neither C nor P");
      values[i] = word[0] == 'C' || word[0] == 'c' ? 1 : -1;
    } else if (!parse(word, values[i]) || !std::isfinite(values[i])) {
      return fault("not a number");
    } else if (i < 2 && (values[i] < 1e-9 || values[i] > 1e12)) {
      return fault("not between 1e-9 and 1e12");
    } else if ((i == 4 || i == 5) && (values[i] < 0 || values[i] > 1e4)) {
      return fault("not between 0 and 10000");
    }
  }
  if (!take_word(line).empty()) return "an option has 9 columns, and this line has more";
  if (std::abs(values[2]) * std::max(values[5], 1e-3) > 50)
    return "the rate times the time is beyond 50";
  has_dividends = has_dividends || values[3] != 0 || values[7] != 0;
  const auto at = [&](int i) { return static_cast<float>(values[i]); };
  option = {at(0), at(1), at(2), at(4), at(5), at(6)};
  return {};
}

}  // namespace

Heading read_heading(const InputFile& file, const std::string& name) {
  const std::string text = text_of(file, 0, MiB);
  const ByteOrderMark mark = ByteOrderMark::of(text);
  if (mark.utf16) {
    throw FileError('"' + name + "\" is UTF-16. Save it as UTF-8.");
  }
  std::string_view rest = text;
  rest.remove_prefix(mark.bytes);
  for (Heading heading; !rest.empty();) {
    const std::string_view whole = take_line(rest);
    std::string_view line = whole;
    ++heading.line;
    const std::string_view word = take_word(line);
    if (word.empty()) continue;
    if (!parse(word, heading.count) || !take_word(line).empty()) {
      throw FileError('"' + name + "\", line " + std::to_string(heading.line) + ": " +
                      shown(whole) + " is not the number of options");
    }
    heading.end = text.size() - rest.size();
    return heading;
  }
  throw FileError('"' + name + "\" does not begin with the number of options");
}

Lines read_options(const InputFile& file, std::uint64_t first, std::uint64_t end, Option* options) {
  const std::string text = text_of(file, first - 1, end - first + longest_line + 3);
  std::string_view rest = text;
  take_line(rest);  // The rest of one that starts earlier, or only its end.
  Lines lines;
  while (!rest.empty() && text.size() - rest.size() <= end - first && lines.fault.empty()) {
    const std::string_view line = take_line(rest);
    ++lines.count;
    if (line.size() > longest_line) {
      lines.fault = "the line is past the limit of " + std::to_string(longest_line) + " bytes";
    } else if (line.find_first_not_of(" \t") != std::string_view::npos) {
      lines.fault = parse_option(line, options[lines.options], lines.has_dividends);
      if (lines.fault.empty()) ++lines.options;
    }
  }
  return lines;
}

}  // namespace spillway::parsec
