#pragma once

// What the programs for many images share.

#include <filesystem>
#include <string>
#include <vector>

#include "common/program.hpp"
#include "spillway/runtime.hpp"

namespace spillway::images {

/// Collective. The files among `names`, and in place of a folder its images, sorted by the bytes of
/// their names. Warns of what else a folder holds. Throws if there are none, if one of `outputs` is
/// named too, or if the ranks see different ones.
[[nodiscard]] std::vector<std::string> list_together(const apps::Program& program, Runtime& runtime,
                                                     const std::vector<std::string>& names,
                                                     const std::vector<std::string>& outputs);

/// For an output in the format of `ending`, such as `.csv`. Throws UsageError if its name says
/// another format, or if a table would replace an image.
void check_output_name(const std::filesystem::path& path, const std::string& ending);

/// Ends a run in which `failed` of `all` images could not be read, each of which has been named.
void end_with_failures(std::size_t failed, std::size_t all, const std::string& output);

}  // namespace spillway::images
