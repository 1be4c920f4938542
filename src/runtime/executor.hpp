#pragma once

#include <functional>

#include "runtime/job.hpp"
#include "runtime/residents.hpp"

namespace spillway::detail {

/// Runs one pass on all ranks, leaves the versions that are still wanted in their homes and fills
/// in the outcomes. `progress` hears the share that is done. The device is idle afterwards, also
/// after an error, which is thrown on every rank.
void execute(Resources& resources, Residents& residents, const Job& job,
             const std::function<void(double)>& progress);

}  // namespace spillway::detail
