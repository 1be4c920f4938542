#pragma once

// A YAML file as a plain tree whose nodes know where they came from.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <list>
#include <string>

#include "spillway/error.hpp"

namespace spillway::weno {

inline constexpr std::size_t max_case_bytes = std::size_t{1} << 20U;
inline constexpr int max_case_depth = 24;
inline constexpr int max_case_values = 20'000;

struct Node {  // NOLINT(misc-no-recursion): trees are of bounded depth.
  enum class Kind : std::uint8_t { nothing, text, list, map };

  Kind kind = Kind::nothing;
  std::string key{};  ///< In its map.
  std::string text{};
  std::list<Node> items{};  ///< Adding one moves no other.
  std::string place{};      ///< `case.yaml:3`, or `--set`.
  std::string path{};       ///< `scheme.order`, or `grid.cells[0]`.

  [[nodiscard]] std::string origin() const { return path.empty() ? place : place + ": " + path; }
  [[nodiscard]] UsageError error(const std::string& what) const {
    return UsageError{origin() + ": " + what};
  }
  [[nodiscard]] bool is_override() const { return place == "--set"; }

  /// The entry of a map, or null.
  [[nodiscard]] Node* find(const std::string& name);

  /// Appends an entry to a map, or with no name an item to a list.
  Node& add(const std::string& name, Kind its_kind, const std::string& its_text = {});
};

/// Throws FileError.
[[nodiscard]] std::string read_text(const std::filesystem::path& path,
                                    std::size_t most_bytes = max_case_bytes);

/// Throws UsageError. `name` stands for the file in messages.
[[nodiscard]] Node parse_document(const std::string& text, const std::string& name);

/// Applies `a.b=value` or `a.b[1]=value`. A value that starts with a bracket or a quote is YAML,
/// and an empty one removes the key.
void apply_override(Node& root, const std::string& assignment);

[[nodiscard]] std::string to_yaml(const Node& root);

}  // namespace spillway::weno
