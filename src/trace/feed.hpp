#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace spillway::detail::trace {

inline constexpr int format_version = 1;

/// Gives a text piece by piece, and then an empty piece. Throws FileError.
using Feed = std::function<std::string()>;

/// The JSON of a trace: of a file, which may be gzipped, or of a folder of parts.
[[nodiscard]] Feed feed_of(const std::filesystem::path& path);

}  // namespace spillway::detail::trace
