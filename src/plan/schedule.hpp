#pragma once

#include "plan/pass.hpp"

namespace spillway::detail::plan {

/// Makes each launch trail what it reads by its reach, and each update trail the earlier readers of
/// what it overwrites. Uploads and producers then run as late as their consumers allow.
void assign_lags(Pass& pass);

/// Gives each version a slot. A launch takes over a slot whose version is dead, was last used by
/// an earlier launch, and is not needed on the next tile at the planes that the launch writes.
void assign_slots(Pass& pass);

}  // namespace spillway::detail::plan
