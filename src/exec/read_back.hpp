#pragma once

// A few cells of an array that is not on the device, read where they lie and not by a pass, which
// would upload them all. These are collective, and every rank gets the words of a future.

#include <span>
#include <vector>

#include "comm/communicator.hpp"
#include "graph/version.hpp"
#include "io/hyperslab.hpp"

namespace spillway::detail {

[[nodiscard]] std::vector<Word> read_back(Communicator& comm, Tiers& tiers, const Version& version,
                                          std::span<const Index3> cells);
[[nodiscard]] std::vector<Word> read_back(Communicator& comm, Tiers& tiers, const Version& version,
                                          Hyperslab hyperslab);

}  // namespace spillway::detail
