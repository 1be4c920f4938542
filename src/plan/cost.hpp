#pragma once

// A model of how long a pass takes on the rank with the largest share. A launch is taken to cost
// the time that its arrays take to cross device memory once, or that of its operations if longer.
// Fused steps cross it once together, and are also bound by the cells that they pass on chip.

#include <cstdint>

#include "plan/window.hpp"

namespace spillway::detail::plan {

struct Cost {
  double work = 0;        ///< Seconds that owned cells would take with no step fused.
  double useful = 0;      ///< Seconds of computing owned cells.
  double computing = 0;   ///< With the rim and the tiles' edges.
  double seconds = 0;     ///< With the rim, the transfers that are not hidden, and the overheads.
  double live_bytes = 0;  ///< Of the versions that the pass leaves for later.
  double evicted_bytes = 0;  ///< Those of them that it leaves off the device.

  [[nodiscard]] double efficiency() const { return work / seconds; }
};

[[nodiscard]] Cost estimate(const Pass& pass, std::int64_t tile, const Machine& machine);

/// True if `steps` launches like `step`, fused, take less time than one by one.
[[nodiscard]] bool fusing_pays(const Launch& step, int steps, const Machine& machine);

/// How many steps' time a fused kernel takes for `steps`. It takes longer for fewer than it has.
[[nodiscard]] double steps_run(const FusedSizes& sizes, int steps);

/// The bytes of a pass, on the rank with the largest share.
struct Volumes {
  double ghosts = 0;
  double saved = 0;
  double rim = 1;  ///< What it needs of an input, over what it owns.
};

[[nodiscard]] Volumes volumes(const Pass& pass);

/// The tile that balances the overhead of each tile against the wait for the first and the last,
/// and against the resident cells that its window displaces.
[[nodiscard]] std::int64_t best_tile(const Pass& pass, const Index3& frame, const Machine& machine);

}  // namespace spillway::detail::plan
