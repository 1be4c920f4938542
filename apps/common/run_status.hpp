#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace spillway::apps {

/// The file `status` in a folder of checkpoints. docs/checkpoints.md describes it.
struct RunStatus {
  std::string word;      ///< `running`, `stopped` or `finished`.
  std::string identity;  ///< Lines that say where the run's output goes, and what it computes.
  /// Signs by which the run knows a result that it may replace. The first format had none.
  std::vector<std::string> results{};

  /// Empty if there is no such file, or it is somebody else's.
  [[nodiscard]] static std::optional<RunStatus> read(const std::filesystem::path& path);

  [[nodiscard]] std::string text() const;
};

}  // namespace spillway::apps
