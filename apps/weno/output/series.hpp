#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "spillway/runtime.hpp"
#include "weno/output/past.hpp"

namespace spillway::weno {

/// The list of a run's snapshots and their times, which ParaView opens as one animation. It also
/// says which job the folder's results are of. A resumed run reads it, so it is whole at all times.
/// All calls but `read` are collective, and throw FileError.
class Series {
 public:
  static constexpr const char* file_name = "run.vtkhdf.series";

  struct Contents {
    std::string job;  ///< Empty if the folder has no series of ours.
    std::vector<std::string> names;
  };
  [[nodiscard]] static Contents read(const std::filesystem::path& folder);

  /// Replaces the folder's series by one of the `past`. `job` needs no escapes in JSON.
  Series(Runtime& runtime, const std::filesystem::path& folder, const std::string& job,
         const Past& past);

  /// Leaves out a snapshot that is not later than the last.
  void add(const std::string& name, double time);

 private:
  [[nodiscard]] std::string entry(const std::string& name, double time);

  Runtime* runtime_;
  std::filesystem::path path_;
  std::int64_t end_ = 0;  ///< Where the closing brackets start.
  std::optional<double> last_time_;
};

}  // namespace spillway::weno
