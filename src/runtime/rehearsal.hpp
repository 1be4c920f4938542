#pragma once

#include <cstdint>
#include <memory>
#include <set>

#include "runtime/job.hpp"
#include "runtime/resources.hpp"

namespace spillway::detail {

/// Stands in for the executor in a dry run: adds up what the cost model says of each pass.
class Rehearsal {
 public:
  void add(const Resources& resources, const Job& job);
  [[nodiscard]] const Forecast& forecast() const { return forecast_; }

 private:
  /// Counts the arrays that an in-core pass must fetch because a streamed one left them on the
  /// host, and the reverse.
  void change_tiers(const Job& job);

  Forecast forecast_;
  std::set<std::weak_ptr<Version>, std::owner_less<>> on_host_;
  std::int64_t most_cells_ = -1;
};

}  // namespace spillway::detail
