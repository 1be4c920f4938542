#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace spillway::weno {

using Names = std::vector<std::string>;

/// A user's text in double quotes, cut short, with control characters shown as `\xNN`.
[[nodiscard]] std::string in_quotes(std::string_view text);

/// The name that takes the fewest edits to reach from `given`, whatever its case.
[[nodiscard]] std::string nearest(std::string_view given, const Names& valid);

/// `unknown key "ordr"; the nearest is "order"`, and on a second line all the names.
[[nodiscard]] std::string unknown(std::string_view kind, std::string_view given,
                                  const Names& valid);

/// A number that tells `bytes` from others (FNV-1a).
[[nodiscard]] std::string digest_of(std::string_view bytes);

/// The shortest text that reads back as `value`.
[[nodiscard]] std::string text_of(double value);

}  // namespace spillway::weno
