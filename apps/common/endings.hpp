#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace spillway::apps {

/// In either case. Each of the `endings` stands between blanks, as in " .jpg .jpeg ".
[[nodiscard]] bool ends_in_one_of(const std::filesystem::path& path, std::string_view endings);

/// For an output in the format of `ending`, such as `.csv`. Throws UsageError if its name ends as
/// another well-known format's does. An unknown ending, or none, is the user's own choice.
void check_ending(const std::filesystem::path& path, const std::string& ending);

}  // namespace spillway::apps
