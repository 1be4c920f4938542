#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "io/draft.hpp"

namespace spillway::detail::trace {

/// A trace or a page on its way to its name. An earlier one is replaced without `replace`.
/// Failures are FileErrors.
class Output {
 public:
  Output(const std::filesystem::path& path, bool replace);

  void write(std::string_view text);
  void publish() { draft_.publish(); }

 private:
  Draft draft_;
  std::uint64_t bytes_ = 0;
};

[[nodiscard]] bool is_page(const std::filesystem::path& path);

/// True if `path` is an empty file, or holds what its name would get: a page or a trace.
[[nodiscard]] bool is_expendable(const std::filesystem::path& path);

/// Throws now what writing to `path` would throw at the end of the run.
inline void check_output(const std::filesystem::path& path, bool replace) {
  const Output trial(path, replace);
}

}  // namespace spillway::detail::trace
