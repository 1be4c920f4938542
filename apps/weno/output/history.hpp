#pragma once

#include <filesystem>
#include <string>

#include "weno/output/snapshot.hpp"
#include "weno/solver/readings.hpp"

namespace spillway::weno {

/// history.csv, or another table with a row for some of the steps. It grows by whole rows while the
/// run lasts, so that it can be watched, and it outlives a run that fails. All of this throws
/// FileError.
class History {
 public:
  /// `columns` follow the step and the time. Keeps the file's rows for the steps before
  /// `first_step`, also if a spreadsheet has saved them again, and then writes in that file's
  /// style. The file is not changed until the first `add`.
  History(std::filesystem::path path, const Names& columns, std::int64_t first_step);
  ~History();
  History(const History&) = delete;
  History& operator=(const History&) = delete;

  /// Those of history.csv.
  [[nodiscard]] static Names own_columns() {
    return {"dt", "mass", "energy", "kinetic_energy", "enstrophy"};
  }

  enum class Match : std::uint8_t { no, no_row, yes };

  /// Whether the file has a row for this step, with this time and these means.
  [[nodiscard]] static Match match(const std::filesystem::path& path, const Moment& moment,
                                   const Means& means);

  /// A step that the file already has is not added again.
  void add(const Moment& moment, const std::vector<double>& values);
  void sync();

 private:
  void find_rows_before(std::int64_t first_step);
  void append(const std::string& line);
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::string heading_ = "step,time";
  int descriptor_ = -1;
  std::int64_t size_ = 0;  ///< Of the part that stays.
  std::int64_t last_step_ = -1;
  std::string last_row_;
  char separator_ = ',';
  char decimal_mark_ = '.';
  std::string line_end_ = "\n";
  std::string owed_;  ///< What must come before the next row: the heading, or the end of a line.
};

}  // namespace spillway::weno
