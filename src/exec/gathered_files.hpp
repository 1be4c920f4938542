#pragma once

// If a later axis is cut, a rank's cells lie in a file in many short runs, and a parallel file
// system is slow on those. The ranks then pass the cells on, so that each reads or writes a few
// long pieces of the file.

#include <span>

#include "comm/communicator.hpp"
#include "graph/record.hpp"

namespace spillway::detail {

[[nodiscard]] bool has_short_runs(const Version& version);

/// Marks the saves that are to be gathered. Their arrays must stay in memory until the pass has
/// ended, so it passes over those that would take more than a quarter of `host_bytes` in all.
void choose_gathered_saves(std::span<Record> records, std::uint64_t host_bytes);

// Between the version's home and the file. Collective.
void write_gathered(Communicator& comm, Tiers& tiers, const Version& version, const Sink& sink);
void read_gathered(Communicator& comm, Tiers& tiers, const Version& version, const Source& source);

}  // namespace spillway::detail
