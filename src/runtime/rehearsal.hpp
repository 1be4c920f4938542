#pragma once

#include <cstdint>

#include "runtime/job.hpp"
#include "runtime/resources.hpp"

namespace spillway::detail {

/// Stands in for the executor in a dry run: adds up what the cost model says of each pass.
class Rehearsal {
 public:
  void add(const Resources& resources, const Job& job);
  [[nodiscard]] Forecast forecast(const Resources& resources) const;

 private:
  Forecast forecast_;
  std::int64_t most_cells_ = -1;
};

}  // namespace spillway::detail
