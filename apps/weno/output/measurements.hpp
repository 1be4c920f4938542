#pragma once

// The files of a run beside its snapshots and its logs: pictures, lines, slices, walls and means.

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "weno/solver/simulation.hpp"

namespace spillway::weno {

/// The number of the file that a schedule of steps or times asks for at `now`, if it asks for one.
/// An interval does not cut steps, so its turn comes with the first step that has reached it.
[[nodiscard]] std::optional<std::int64_t> turn_of(const Schedule& when, const Occasion& now);

/// The names of the columns that `values_of` gives.
[[nodiscard]] Names value_names(const Grid& grid);
[[nodiscard]] std::vector<double> values_of(const State<double>& state, const Physics& physics);

/// Each `begin` records what its files need. What it returns writes them, and is collective.
class Measurements {
 public:
  using Finish = std::function<void()>;
  using Announce = std::function<void(const std::string& name, const std::string& note)>;

  Measurements(Runtime& runtime, const Case& flow, std::filesystem::path folder, Announce announce);

  /// Whether the case may write a file of this name.
  [[nodiscard]] bool may_write(const std::filesystem::path& name) const;

  /// What has a schedule of its own.
  [[nodiscard]] Finish begin(const Occasion& now) const;

  /// What goes with the snapshot of this number, or with the last.
  [[nodiscard]] Finish begin(const Occasion& now, std::optional<std::int64_t> snapshot) const;

 private:
  /// Files that are named `STEM-NUMBER`.
  struct Series {
    std::string stem;
    Schedule when;
    std::function<Finish(const Occasion&, const std::string& name)> begin;
  };

  [[nodiscard]] Finish picture(const Picture& picture, const Occasion& now,
                               const std::string& name) const;
  [[nodiscard]] Finish line(const Cut& cut, const Occasion& now, const std::string& name) const;
  [[nodiscard]] Finish slice(const Cut& cut, const Occasion& now, const std::string& name) const;
  [[nodiscard]] Finish wall(int axis, int side, const Occasion& now, const std::string& name) const;
  [[nodiscard]] Finish means(const Averaging& averaging, const LineSums& sums,
                             const Occasion& now) const;
  [[nodiscard]] Finish mean_wall(const Averaging& averaging, const LineSums& sums, int axis,
                                 int side, const Period& period) const;
  void write_spectra(const TimeMeans& statistics) const;
  void write_text(const std::string& name, const std::string& text, const std::string& note) const;

  Runtime* runtime_;
  const Case* case_;
  std::filesystem::path folder_;
  Announce announce_;
  std::vector<Series> series_;
};

}  // namespace spillway::weno
