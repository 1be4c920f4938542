#pragma once

#include <vector>

#include "plan/pass.hpp"

namespace spillway::detail::plan {

/// Cells that `from` owns and `to` needs, at `box + shift`.
struct Move {
  int version = none;
  int from = 0;
  int to = 0;
  Box3 box;
  Index3 shift;
};

/// Where each cell comes from that `rank` needs of the pass's stored inputs, its own share
/// included. The moves between two ranks come in the same order here and in `moves_from`.
[[nodiscard]] std::vector<Move> moves_to(const Pass& pass, int rank);

/// What `rank` owes to the others.
[[nodiscard]] std::vector<Move> moves_from(const Pass& pass, int rank);

}  // namespace spillway::detail::plan
