#pragma once

#include <filesystem>
#include <string>

#include "weno/output/snapshot.hpp"
#include "weno/solver/readings.hpp"

namespace spillway::weno {

/// history.csv. It grows by whole rows while the run lasts, so that it can be watched, and it
/// outlives a run that fails. All of this throws FileError.
class History {
 public:
  /// If the file has a row for a `start` past step 0, the history goes on from that row. Otherwise
  /// the file is replaced.
  History(std::filesystem::path path, const Moment& start);
  /// For a run that is resumed at `step`: keeps the rows before it.
  History(std::filesystem::path path, std::int64_t step);
  ~History();
  History(const History&) = delete;
  History& operator=(const History&) = delete;

  /// `dt` is the step that led to `moment`.
  void add(const Moment& moment, double dt, const Totals& means);
  void sync();

 private:
  void open_and_cut();
  void append(const std::string& line);
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  int descriptor_ = -1;
  std::int64_t size_ = 0;
  std::int64_t kept_step_ = -1;
};

}  // namespace spillway::weno
