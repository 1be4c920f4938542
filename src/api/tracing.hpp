#pragma once

#include <exception>
#include <filesystem>
#include <optional>

#include "base/log.hpp"
#include "comm/communicator.hpp"
#include "device/device.hpp"
#include "io/file.hpp"

namespace spillway::detail {

/// A runtime's trace, from its start to its file. Without `Options::trace` it does nothing.
class Tracing {
 public:
  /// Collective. Rank 0's options hold for all. The other three must outlive it.
  Tracing(const Options& options, Communicator& comm, Device& device, const Log& log);
  ~Tracing();
  Tracing(const Tracing&) = delete;
  Tracing& operator=(const Tracing&) = delete;

  /// Collective. Only warns if the trace cannot be written.
  void finish();

  /// For a run that fails. It waits for the other ranks only briefly, and only warns.
  void salvage(const std::exception_ptr& error, bool aborting = false);

 private:
  [[nodiscard]] std::string close_own_part(bool device_answers);

  Communicator* comm_;
  Device* device_;
  const Log* log_;
  std::optional<File> claim_;
  std::filesystem::path output_;
  std::filesystem::path parts_;  ///< Empty unless it is recording.
};

}  // namespace spillway::detail
