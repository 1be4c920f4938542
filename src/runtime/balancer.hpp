#pragma once

#include <vector>

#include "plan/balance.hpp"
#include "runtime/job.hpp"
#include "runtime/resources.hpp"

namespace spillway::detail {

/// Sizes the ranks' boxes: by `--weights`, or else by their memory and by their speed in the passes
/// so far. It looks at growing intervals, and all ranks decide alike from gathered figures.
class Balancer {
 public:
  explicit Balancer(Resources& resources);

  [[nodiscard]] plan::Partition first_partition(int axes, const Index3& extent,
                                                const std::array<int, 3>& fixed) const;

  /// True if passes should be timed.
  [[nodiscard]] bool measures() const { return active_; }

  /// May give the family of launch `first` a new partition, and then moves its cells. Collective.
  void before_pass(Family& family, const plan::PassBuilder& builder, int first);
  void after_pass(const Job& job);

 private:
  /// Returns the seconds of work that it has seen. If they are too few to tell, it changes nothing.
  double learn_speeds(Family& family);
  [[nodiscard]] bool all_have_room(const Family& from, const plan::Partition& to) const;
  void move_cells(Family& family, plan::Partition to);

  Resources* resources_;
  bool active_;
  std::vector<double> weights_;  ///< The given ones, or else the speeds.
};

}  // namespace spillway::detail
