#pragma once

// While a run goes on, each process writes its own part into a folder beside the trace. A part
// is a file called by a number and an ending.

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <set>
#include <string_view>

#include "io/file.hpp"

namespace spillway::detail::trace {

[[nodiscard]] std::filesystem::path parts_of(const std::filesystem::path& output);

/// The numbers of the files in `parts` that have one of the endings.
[[nodiscard]] std::set<int> ranks_in(const std::filesystem::path& parts,
                                     std::initializer_list<std::string_view> endings);

/// The folder may be there already. Throws FileError.
void make_parts(const std::filesystem::path& parts);

/// Makes the folder, or empties what a killed run has left, and holds it while the result lives.
/// There is none if another run holds it.
[[nodiscard]] std::optional<File> claim_parts(const std::filesystem::path& parts);

/// Removes what a trace puts there, and the folder if that is all.
void remove_parts(const std::filesystem::path& parts);

/// Returns when so many ranks have a file with `ending`, the folder is gone, or time is up.
void await_parts(const std::filesystem::path& parts, std::string_view ending, int ranks,
                 double seconds);

/// Writes `output` and removes the parts. If another process is at it, this one waits for that.
/// Throws FileError, and the parts then stay.
void publish_parts(const std::filesystem::path& parts, const std::filesystem::path& output,
                   bool replace);

}  // namespace spillway::detail::trace
