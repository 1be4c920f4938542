#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "weno/output/history.hpp"
#include "weno/output/picture.hpp"
#include "weno/solver/simulation.hpp"

namespace spillway::weno {

/// The output folder of a run. Rank 0 names each file on standard output once it is complete.
class Results final : public Observer {
 public:
  /// Throws FileError now if the folder cannot take the results, or, without `replace`, if it
  /// holds earlier ones.
  Results(Runtime& runtime, const Case& flow, std::filesystem::path folder, bool replace);

  void add_row(const Moment& moment, double dt, const Totals& means) override;
  [[nodiscard]] std::function<void()> begin_snapshot(const Flow& flow, const Moment& moment,
                                                     const std::string& name) override;

  /// Takes what is in the folder for this run's own past, up to a checkpoint at `step`.
  void resume_at(std::int64_t step);

  /// Syncs the history.
  void sync();

  /// On rank 0, an earlier run's files that now stand among this one's.
  [[nodiscard]] std::vector<std::string> leftovers() const;

 private:
  void write_picture(const std::string& name, const Painter& painter,
                     const std::vector<float>& values);
  void announce(const std::string& name, const std::string& note);

  Runtime* runtime_;
  const Case* case_;
  std::filesystem::path folder_;
  std::vector<std::string> earlier_;
  std::optional<std::int64_t> resumed_at_;
  std::optional<History> history_;
};

}  // namespace spillway::weno
