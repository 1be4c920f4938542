#pragma once

#include <vector>

#include "comm/communicator.hpp"
#include "graph/version.hpp"

namespace spillway::detail {

[[nodiscard]] std::vector<Box3> shares_of(const plan::Partition& partition, const Index3& extent,
                                          int ranks);

/// Moves an array's cells between two ways of splitting it: rank `r` has the cells `given[r]` and
/// gets the cells `wanted[r]`. It takes the pages that `to` needs. Collective.
void redistribute(Communicator& comm, Tiers& tiers, const Home& from,
                  const std::vector<Box3>& given, const Home& to, const std::vector<Box3>& wanted,
                  std::size_t cell_bytes);

/// Gives `version`, of which rank `r` has the cells `given[r]`, a new home with its shares of `to`.
/// Collective.
void move_shares(Communicator& comm, Tiers& tiers, Version& version, const std::vector<Box3>& given,
                 const plan::Partition& to);

}  // namespace spillway::detail
