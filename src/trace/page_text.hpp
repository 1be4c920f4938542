#pragma once

#include <string_view>
#include <vector>

namespace spillway::detail::trace {

/// The files of `page/`, which the build compiles in.
struct PageText {
  std::string_view html;
  std::string_view style;
  std::vector<std::string_view> scripts;
};

[[nodiscard]] PageText page_text();

}  // namespace spillway::detail::trace
