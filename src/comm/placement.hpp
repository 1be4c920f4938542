#pragma once

// Which GPU and which cores each rank of a node gets. Pure, so that all its ranks choose alike.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/topology.hpp"

namespace spillway::detail {

struct VisibleGpu {
  std::string uuid;  ///< Numbers differ from rank to rank.
  CoreSet near{};    ///< Empty if that is not known.
};

/// What one rank sees.
struct Sight {
  CoreSet cores;
  std::vector<VisibleGpu> gpus;
  std::optional<int> given{};  ///< The GPU that it must take.
};

struct Placement {
  int gpu = -1;     ///< Among those that the rank sees, or -1.
  int sharers = 1;  ///< The ranks on that GPU, itself included.
  CoreSet cores{};  ///< For its threads: those of its own that are near the GPU, if it has any.
};

/// Gives ranks GPUs of their own wherever that can be done, and else shares them evenly. Among such
/// choices it prefers GPUs that are near the ranks' cores.
[[nodiscard]] std::vector<Placement> place_ranks(std::span<const Sight> ranks);

/// What to change so that the ranks of a node need not share the `gpus` that they see in all.
[[nodiscard]] std::string sharing_advice(int ranks, int gpus, bool under_slurm, bool under_mpirun);

}  // namespace spillway::detail
