#pragma once

#include <filesystem>
#include <fstream>
#include <optional>
#include <string>

namespace spillway::weno {

/// The list of a run's snapshots and their times, which ParaView opens as one animation. It is
/// valid JSON after each addition, and also says which case the folder's results are of.
class Series {
 public:
  static constexpr const char* file_name = "run.vtkhdf.series";

  /// True if `folder` has a series of another case than the one with this `Case::identity`.
  [[nodiscard]] static bool is_of_another_case(const std::filesystem::path& folder,
                                               const std::string& identity);

  /// Replaces the folder's series by an empty one. This and `add` throw FileError.
  Series(const std::filesystem::path& folder, const std::string& identity);

  /// Leaves out a snapshot that is not later than the last.
  void add(const std::string& name, double time);

 private:
  void write_before_end(const std::string& text);

  std::filesystem::path path_;
  std::ofstream file_;
  std::optional<double> last_time_;
};

}  // namespace spillway::weno
