#include "comm/placement.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"

namespace spillway::detail {
namespace {

/// Kuhn's matching, with room for more ranks on each GPU until all have one.
class Matcher {
 public:
  explicit Matcher(std::span<const Sight> ranks) : ranks_(ranks), chosen_(ranks.size(), -1) {
    for (room_ = 1; room_ <= ranks.size(); ++room_) {
      for (const bool near_only : {true, false}) {
        for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
          std::set<std::string> visited;
          if (chosen_[rank] < 0) seat(rank, near_only, visited);
        }
      }
    }
  }

  [[nodiscard]] int gpu_of(std::size_t rank) const { return chosen_[rank]; }
  [[nodiscard]] int load(const VisibleGpu& gpu) const {
    return static_cast<int>(users_.at(gpu.uuid).size());
  }

 private:
  /// Takes a GPU that has room, or else one whose user can move.
  // NOLINTNEXTLINE(misc-no-recursion): it visits each GPU of one node once at most.
  bool seat(std::size_t rank, bool near_only, std::set<std::string>& visited) {
    const Sight& sight = ranks_[rank];
    for (const bool displacing : {false, true}) {
      for (int number = 0; number < std::ssize(sight.gpus); ++number) {
        const VisibleGpu& gpu = sight.gpus[number];
        const bool allowed =
            sight.given ? *sight.given == number : !near_only || (gpu.near & sight.cores).any();
        if (!allowed || visited.contains(gpu.uuid)) continue;
        std::vector<std::size_t>& users = users_[gpu.uuid];
        if (displacing) visited.insert(gpu.uuid);
        for (std::size_t i = 0; displacing && users.size() >= room_ && i < users.size(); ++i) {
          if (seat(users[i], near_only, visited)) users.erase(users.begin() + static_cast<int>(i));
        }
        if (users.size() >= room_) continue;
        users.push_back(rank);
        chosen_[rank] = number;
        return true;
      }
    }
    return false;
  }

  std::span<const Sight> ranks_;
  std::vector<int> chosen_;
  std::map<std::string, std::vector<std::size_t>> users_;
  std::size_t room_ = 1;
};

}  // namespace

std::vector<Placement> place_ranks(std::span<const Sight> ranks) {
  const Matcher matcher(ranks);
  std::vector<Placement> placements;
  for (const Sight& sight : ranks) {
    Placement placement{.gpu = matcher.gpu_of(placements.size()), .cores = sight.cores};
    if (placement.gpu >= 0) {
      const VisibleGpu& gpu = sight.gpus[placement.gpu];
      placement.sharers = matcher.load(gpu);
      if ((sight.cores & gpu.near).any()) placement.cores &= gpu.near;
    }
    placements.push_back(placement);
  }
  return placements;
}

std::string sharing_advice(int ranks, int gpus, bool under_slurm, bool under_mpirun) {
  if (!under_slurm) {
    return fmt::format("Pass --map-by ppr:{}:node to mpirun, or widen CUDA_VISIBLE_DEVICES.", gpus);
  }
  if (under_mpirun) {
    return fmt::format("Ask Slurm for --gpus-per-node={}, since mpirun ignores --gpus-per-task.",
                       ranks);
  }
  return fmt::format("Pass --gpus-per-node={} to sbatch and to srun.", ranks);
}

}  // namespace spillway::detail
