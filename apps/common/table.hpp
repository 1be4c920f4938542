#pragma once

#include <algorithm>
#include <ostream>
#include <string>
#include <vector>

namespace spillway::apps {

/// Rows of equal length; the first is the heading.
using Table = std::vector<std::vector<std::string>>;

inline void print_table(std::ostream& out, const Table& table) {
  std::vector<std::size_t> widths(table.front().size());
  for (const auto& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const auto& row : table) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += row[i] + std::string(widths[i] + 2 - row[i].size(), ' ');
    }
    out << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
  }
}

}  // namespace spillway::apps
