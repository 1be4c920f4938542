#pragma once

// Some results are whole only once the ranks have combined their words: a row of a series, or a
// small reduction over axes. They land in their array after the pass.

#include <span>

#include "comm/communicator.hpp"
#include "exec/residents.hpp"

namespace spillway::detail {

/// Stores this rank's shares of what `records` have left. `words` has an entry for each of them
/// that has a landing. No pass may be running.
void land(std::span<const Record> records, std::span<const std::vector<Word>> words,
          Residents& residents, int rank);

}  // namespace spillway::detail
