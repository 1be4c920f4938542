#pragma once

// PARSEC's text: a count, and then an option on each line. Lines end in LF, CRLF or CR.

#include <cstdint>
#include <string>
#include <string_view>

#include "parsec/pricing.hpp"
#include "spillway/files.hpp"

namespace spillway::parsec {

inline constexpr std::size_t longest_line = 4096;

/// An option takes at most twice as many bytes in memory as on its line.
inline constexpr std::size_t shortest_line = sizeof(Option) / 2;

struct Heading {
  std::uint64_t count = 0;
  std::uint64_t line = 0;
  std::uint64_t end = 0;  ///< The first byte of the line after it.
};

/// Throws FileError.
[[nodiscard]] Heading read_heading(const InputFile& file, const std::string& name);

/// The lines that start in a range of the file, up to the first that is wrong.
struct Lines {
  std::uint64_t count = 0;
  std::uint64_t options = 0;
  bool has_dividends = false;
  std::string fault;  ///< Of the last line counted.
};

/// `first` is past the heading. There must be room for an option for each `shortest_line` bytes.
[[nodiscard]] Lines read_options(const InputFile& file, std::uint64_t first, std::uint64_t end,
                                 Option* options);

}  // namespace spillway::parsec
