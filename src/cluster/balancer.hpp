#pragma once

#include <vector>

#include "base/log.hpp"
#include "comm/communicator.hpp"
#include "exec/job.hpp"
#include "plan/balance.hpp"
#include "plan/window.hpp"

namespace spillway::detail {

/// Sizes the ranks' boxes: by `--weights`, or else by their memory and by their speed in the passes
/// so far. It looks at growing intervals, and all ranks decide alike from gathered figures.
class Balancer {
 public:
  /// Makes partitions for so many `ranks`, with the weights of `options` if it has any. `machine`
  /// is the weakest rank's. The others must outlive it.
  Balancer(int ranks, const Options& options, const plan::Machine& machine, Communicator& comm,
           Tiers& tiers, const Log& log);

  [[nodiscard]] plan::Partition first_partition(int axes, const Index3& extent,
                                                const std::array<int, 3>& fixed) const;

  /// True if passes should be timed.
  [[nodiscard]] bool measures() const { return active_; }

  /// May give the family of launch `first` a new partition, and then moves its cells and
  /// returns true. The builder's chain still has the old partition. Collective.
  [[nodiscard]] bool before_pass(Family& family, const plan::PassBuilder& builder, int first);
  void after_pass(const Job& job);

 private:
  /// Returns the seconds of work that it has seen. If they are too few to tell, it changes nothing.
  double learn_speeds(Family& family);
  [[nodiscard]] bool all_have_room(const Family& from, const plan::Partition& to) const;
  void move_cells(Family& family, const plan::Partition& to);

  const plan::Machine* machine_;
  Communicator* comm_;
  Tiers* tiers_;
  const Log* log_;
  bool active_;
  StandIn stand_in_;
  std::vector<double> weights_;  ///< The given ones, or else the speeds.
};

}  // namespace spillway::detail
