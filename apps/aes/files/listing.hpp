#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "spillway/files.hpp"

namespace spillway::aes {

/// An empty file at the top of an encrypted folder that still lacks some of its files.
inline constexpr const char* unfinished_mark = ".spillway-unfinished";

struct Entry {
  std::string name;  ///< Within the folder. It is empty for a lone file.
  FileStamp stamp;

  bool operator==(const Entry&) const = default;
};

/// The input, as rank 0 finds it.
struct Listing {
  bool is_folder = false;
  bool from_stream = false;
  bool to_stream = false;
  std::vector<Entry> files{};

  // On rank 0 alone.
  bool unfinished = false;             ///< It has the mark of that, which is not among the files.
  std::vector<std::string> folders{};  ///< Each before those in it. The first is the empty name.
  std::vector<std::string> passed_over{};  ///< Links, pipes, sockets and devices.

  /// Gives every rank that of rank 0. Collective.
  void share(Runtime& runtime);
};

/// The names in a folder, sorted. Throws FileError.
[[nodiscard]] std::vector<std::string> names_in(const std::filesystem::path& folder);

/// All that is under `folder`, following no link. Throws FileError, also past the limits:
/// 10 million entries, 1 GiB of their paths, and 256 levels.
[[nodiscard]] Listing list_folder(const std::filesystem::path& folder);

/// `root` itself for the empty name.
[[nodiscard]] inline std::filesystem::path path_of(const std::filesystem::path& root,
                                                   const std::string& name) {
  return name.empty() ? root : root / name;
}

}  // namespace spillway::aes
