#pragma once

// What keeps a run from destroying its own input, its key or an earlier result.
// All throw FileError.

#include <filesystem>

#include "aes/files/listing.hpp"
#include "aes/keys/scheme.hpp"
#include "aes/task.hpp"

namespace spillway::aes {

/// True if `path` is `folder` or lies in it, by any link or mount. `path` need not exist.
[[nodiscard]] bool lies_in(const std::filesystem::path& path, const std::filesystem::path& folder);

/// Refuses an output that is the input or the task's key or password file.
void check_distinct(const Task& task, const std::filesystem::path& input,
                    const std::filesystem::path& output);

/// Refuses a secret that is read from the input, and a report or a trace that could replace any of
/// the files.
void check_roles(const Task& task, const std::optional<std::filesystem::path>& report);

/// Refuses an input that is no longer as it was listed.
void check_still_as_listed(const Task& task, const Listing& listing);

/// True if `output` is what an earlier run has made of `input` as it is now, and false if it is yet
/// to be written. Refuses any other output, unless the task replaces them all.
[[nodiscard]] bool is_finished(const Task& task, const Scheme& scheme,
                               const std::filesystem::path& input,
                               const std::filesystem::path& output);

}  // namespace spillway::aes
