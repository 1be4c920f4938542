#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "weno/output/snapshot.hpp"

namespace spillway::weno {

/// As in `stem-0007`.
[[nodiscard]] std::string numbered(std::string_view stem, std::int64_t number);
[[nodiscard]] std::string snapshot_stem(std::int64_t number);

/// Of a snapshot or its picture.
[[nodiscard]] std::optional<std::int64_t> snapshot_number(const std::filesystem::path& name);

/// The snapshots that a run takes over when it goes on in a folder. It never writes them again, and
/// numbers its own after them. It is the same on every rank.
class Past {
 public:
  /// Of a run that starts afresh.
  Past() = default;

  /// Collective. Of the `names` in `folder`, takes the snapshots up to `time` that are also `own`.
  /// Rank 0 gives both lists.
  Past(Runtime& runtime, const std::filesystem::path& folder, double time,
       const std::vector<std::string>& names, const std::vector<std::string>& own);

  /// By their numbers.
  [[nodiscard]] const std::map<std::int64_t, double>& times() const { return times_; }

  /// The number in the folder for the snapshot that the clock calls `number`, or nothing if the
  /// past has that moment. Snapshots must come in order.
  [[nodiscard]] std::optional<std::int64_t> place_for(std::int64_t number, double time);

 private:
  std::map<std::int64_t, double> times_;
  std::vector<std::int64_t> stale_;    ///< The numbers of the folder's other snapshots.
  std::optional<std::int64_t> shift_;  ///< From the clock's numbers to those in the folder.
};

}  // namespace spillway::weno
