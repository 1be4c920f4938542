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
  /// Replaces what is there.
  explicit History(std::filesystem::path path);
  ~History();
  History(const History&) = delete;
  History& operator=(const History&) = delete;

  /// `dt` is the step that led to `moment`.
  void add(const Moment& moment, double dt, const Totals& means);
  void sync();

 private:
  void append(const std::string& line);
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  int descriptor_ = -1;
  std::int64_t size_ = 0;
};

}  // namespace spillway::weno
