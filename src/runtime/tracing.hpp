#pragma once

#include <exception>
#include <filesystem>
#include <optional>

#include "runtime/resources.hpp"
#include "storage/file.hpp"

namespace spillway::detail {

/// A runtime's trace, from its start to its file. Without `Options::trace` it does nothing.
class Tracing {
 public:
  /// Collective. Rank 0's options hold for all.
  explicit Tracing(Resources& resources);
  ~Tracing();
  Tracing(const Tracing&) = delete;
  Tracing& operator=(const Tracing&) = delete;

  /// Collective. Only warns if the trace cannot be written.
  void finish();

  /// For a run that fails. It waits for the other ranks only briefly, and only warns.
  void salvage(const std::exception_ptr& error, bool aborting = false);

 private:
  [[nodiscard]] std::string close_own_part(bool device_answers);

  Resources* resources_;
  std::optional<File> claim_;
  std::filesystem::path output_;
  std::filesystem::path parts_;  ///< Empty unless it is recording.
};

}  // namespace spillway::detail
