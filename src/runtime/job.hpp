#pragma once

#include <memory>
#include <span>
#include <vector>

#include "plan/pass.hpp"
#include "runtime/record.hpp"

namespace spillway::detail {

/// A pass, with the records and the versions that its numbers stand for.
struct Job {
  plan::Pass pass;
  std::span<Record> records;
  std::vector<std::shared_ptr<Version>> versions;
  bool timed = false;  ///< The device counts its busy time.
};

}  // namespace spillway::detail
