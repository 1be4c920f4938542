#pragma once

// Some results are whole only once the ranks have combined their words: a row of a series, or a
// small reduction over axes. They land in their array after the pass.

#include <span>

#include "comm/communicator.hpp"
#include "exec/residents.hpp"

namespace spillway::detail {

/// Stores this rank's share of what `record` has left in `words`. No pass may be running.
void land(const Record& record, std::span<const Word> words, Residents& residents, int rank);

}  // namespace spillway::detail
