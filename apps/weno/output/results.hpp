#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "common/keeper.hpp"
#include "spillway/folder_lock.hpp"
#include "weno/output/history.hpp"
#include "weno/output/past.hpp"
#include "weno/output/picture.hpp"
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

  void add_row(const Moment& moment, double dt, const Totals& means) override;
  [[nodiscard]] std::function<void()> begin_snapshot(const Flow& flow, const Moment& moment,
                                                     std::optional<std::int64_t> number) override;

  /// True if `file` is one of the folder's results, and not of this run's past.
  [[nodiscard]] bool may_replace(const std::filesystem::path& file) const;

  /// Syncs the history.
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
  void write_picture(const std::string& name, const Painter& painter,
                     const std::vector<float>& values);
  void announce(const std::string& name, const std::string& note);

  Runtime* runtime_;
  const Case* case_;
  std::filesystem::path folder_;
  apps::Keeper* keeper_;
  std::string job_;
  Past past_;
  std::optional<Series> series_;  ///< From the first row on.
  // These are on rank 0 only.
  FolderLock lock_;
  std::vector<std::string> earlier_;
  std::optional<History> history_;
};

}  // namespace spillway::weno
