#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/keeper.hpp"
#include "spillway/folder_lock.hpp"
#include "weno/output/history.hpp"
#include "weno/output/measurements.hpp"
#include "weno/output/past.hpp"
#include "weno/output/series.hpp"
#include "weno/solver/simulation.hpp"

namespace spillway::weno {

/// The output folder of a run. Rank 0 names each file on standard output once it is complete.
class Results final : public Observer {
 public:
  /// Takes the folder for a run that starts at `outset`, and computes what `description` says.
  /// Throws FileError now if it cannot take the results, another run is using it, or it holds
  /// results that are neither this run's own nor to be replaced by `force`.
  Results(Runtime& runtime, const Case& flow, std::filesystem::path folder,
          const std::string& description, const Moment& outset, apps::Keeper& keeper, bool force);

  void add_row(const Moment& moment, double dt, const Means& means, double drive) override;
  [[nodiscard]] std::function<void()> begin_snapshot(const Occasion& now,
                                                     std::optional<std::int64_t> number) override;
  [[nodiscard]] std::function<void()> begin_measuring(const Occasion& now) override;

  /// True if `file` is one of the folder's results, and not of this run's past.
  [[nodiscard]] bool may_replace(const std::filesystem::path& file) const;

  /// Syncs the history and the other logs.
  void sync();

  /// On rank 0, an earlier run's files that now stand among this one's.
  [[nodiscard]] std::vector<std::string> leftovers() const;

 private:
  [[nodiscard]] bool holds(const std::filesystem::path& file) const;
  /// What tells the results in the folder from another job's.
  [[nodiscard]] std::vector<std::string> signs(const Series::Contents& series) const;
  /// Whether the folder's history has led to this run's state at `outset`.
  [[nodiscard]] History::Match history_at(const Moment& outset) const;
  void take_over_past(const Moment& outset, const Series::Contents& series);
  [[nodiscard]] bool is_result(const std::filesystem::path& name) const;
  [[nodiscard]] std::vector<std::string> list_results() const;
  void log(const std::string& name, const Moment& moment, const std::vector<double>& values);
  void announce(const std::string& name, const std::string& note);

  Runtime* runtime_;
  const Case* case_;
  std::filesystem::path folder_;
  apps::Keeper* keeper_;
  std::string job_;
  Measurements measurements_;
  std::map<std::string, Names> columns_;  ///< Of each log.
  Past past_;
  std::optional<Series> series_;  ///< From the first row on.
  // These are on rank 0 only.
  FolderLock lock_;
  std::vector<std::string> earlier_;
  std::map<std::string, History> logs_;
};

}  // namespace spillway::weno
