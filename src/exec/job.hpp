#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "graph/record.hpp"
#include "plan/pass.hpp"

namespace spillway::detail {

/// One rank's part in a pass, with the records and the versions that the pass's numbers stand for.
/// The backlog owns the records, and does not change while the job lives.
struct Job {
  plan::Pass pass;
  std::span<Record> records;
  std::vector<std::shared_ptr<Version>> versions;
  int rank = 0;
  Box3 territory;            ///< What the rank owns of arrays of any extent.
  std::uint64_t number = 0;  ///< Counts passes from 1.
  bool timed = false;        ///< The device counts its busy time.

  /// The record of the pass's launch `j`, or of the first of its steps.
  [[nodiscard]] Record& record(int j) const { return records[pass.launches[j].first]; }

  [[nodiscard]] Family& family() const { return *records[0].family; }

  /// The cells of version `v` that the rank owns.
  [[nodiscard]] Dense share(int v) const { return versions[v]->share(rank); }
};

}  // namespace spillway::detail
