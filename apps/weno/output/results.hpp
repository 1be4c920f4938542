#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/keeper.hpp"
#include "spillway/folder_lock.hpp"
#include "weno/output/history.hpp"
#include "weno/output/picture.hpp"
#include "weno/output/series.hpp"
#include "weno/solver/simulation.hpp"

namespace spillway::weno {

/// The output folder of a run. Rank 0 names each file on standard output once it is complete.
///
/// A run that goes on from a snapshot or a checkpoint takes the folder's snapshots from before that
/// moment for its past. It never writes them again, and numbers its own after them.
class Results final : public Observer {
 public:
  /// The folder's last snapshot, as a `Keeper` needs to know it.
  [[nodiscard]] static apps::Keeper::Result result_in(Runtime& runtime,
                                                      const std::filesystem::path& folder);

  /// Takes the folder for a run that starts at `outset`. Throws FileError now if it cannot take the
  /// results, another run is using it, or it holds results that are neither this run's own nor to
  /// be replaced by `force`.
  Results(Runtime& runtime, const Case& flow, std::filesystem::path folder, const Moment& outset,
          apps::Keeper& keeper, bool force);

  void add_row(const Moment& moment, double dt, const Totals& means) override;
  [[nodiscard]] std::function<void()> begin_snapshot(const Flow& flow, const Moment& moment,
                                                     std::optional<std::int64_t> number) override;

  /// Syncs the history.
  void sync();

  /// On rank 0, an earlier run's files that now stand among this one's.
  [[nodiscard]] std::vector<std::string> leftovers() const;

 private:
  /// Finds the times of the snapshots that the folder has, and drops the past from `earlier_`.
  void find_past(const Moment& outset);
  [[nodiscard]] std::int64_t number_in_folder(std::int64_t number);
  void write_picture(const std::string& name, const Painter& painter,
                     const std::vector<float>& values);
  void announce(const std::string& name, const std::string& note);

  Runtime* runtime_;
  const Case* case_;
  std::filesystem::path folder_;
  apps::Keeper* keeper_;
  std::map<std::int64_t, double> past_;  ///< The times of its snapshots, by their numbers.
  std::vector<std::int64_t> stale_;      ///< The numbers of the folder's other snapshots.
  std::optional<std::int64_t> shift_;    ///< From the clock's numbers to those in the folder.
  // These are on rank 0 only.
  FolderLock lock_;
  std::vector<std::string> earlier_;
  std::optional<History> history_;
  std::optional<Series> series_;
};

}  // namespace spillway::weno
