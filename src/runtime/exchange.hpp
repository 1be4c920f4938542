#pragma once

#include <map>
#include <memory>
#include <vector>

#include "plan/ghosts.hpp"
#include "runtime/job.hpp"
#include "runtime/lanes.hpp"

namespace spillway::detail {

/// Moves boxes between ranks before a pass. All that goes from one rank to another is one parcel,
/// which is a store like any other, so ghosts stay within the budgets too.
class Exchange {
 public:
  /// Cells that this rank needs. Those of other ranks are at `offset` in `parcel` after `transmit`.
  struct Arrival {
    plan::Move move;
    Store* parcel = nullptr;
    std::size_t offset = 0;
  };

  /// Copies aside what the others need, through `down` if it is on the device. Not collective.
  void pack(Resources& resources, const Job& job, Lane& down);

  /// Collective, after an agreement. A rank that fails keeps its part of the protocol, then throws.
  void transmit(Resources& resources);

  [[nodiscard]] const std::vector<Arrival>& arrivals() const { return arrivals_; }
  [[nodiscard]] bool receives() const { return !incoming_.empty(); }

 private:
  using Parcels = std::map<int, std::unique_ptr<Store>>;

  static std::vector<Arrival> lay_out(Resources& resources, const Job& job,
                                      const std::vector<plan::Move>& moves, Parcels& parcels);

  Parcels outgoing_;
  Parcels incoming_;
  std::vector<Arrival> arrivals_;
};

}  // namespace spillway::detail
