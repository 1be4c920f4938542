#pragma once

// A few cells of an array that is not on the device, read where they lie and not by a pass, which
// would upload them all. These are collective, and every rank gets the words of a future.

#include <span>
#include <vector>

#include "runtime/excerpt.hpp"
#include "runtime/resources.hpp"
#include "runtime/version.hpp"

namespace spillway::detail {

/// True if the version is computed, and no rank has it on its device.
[[nodiscard]] bool rests_off_device(Resources& resources, const Version& version);

[[nodiscard]] std::vector<Word> read_back(Resources& resources, const Version& version,
                                          std::span<const Index3> cells);
[[nodiscard]] std::vector<Word> read_back(Resources& resources, const Version& version,
                                          Excerpt excerpt);

}  // namespace spillway::detail
