#pragma once

#include <map>
#include <memory>
#include <vector>

#include "comm/link.hpp"
#include "exec/job.hpp"
#include "plan/ghosts.hpp"

namespace spillway::detail {

/// Moves ghosts between ranks before a pass. All that goes from one rank to another is one parcel.
/// With a link, the parcels are packed in device memory. Otherwise each is a store like any other.
/// So ghosts stay within the budgets too. Call `pack` and then `transmit`, once each.
class Exchange {
 public:
  /// Cells that travel, or that this rank needs and has already.
  struct Ghosts {
    plan::Move move;
    std::size_t offset = 0;  ///< In their parcel.
    Home packed{};           ///< That place, once `pack` has run. It is nowhere for a rank's own.
  };

  /// Lays out the parcels. Not collective. All three must outlive it.
  Exchange(Communicator& comm, Tiers& tiers, const Job& job);

  /// What the parcels would take in device memory.
  [[nodiscard]] std::size_t device_bytes() const;

  /// Copies aside what the others need. `link` is null on all ranks or on none. Not collective.
  void pack(Link* link, Lane& up, Lane& down);

  /// Collective, within `together_with_alarm`. A rank that fails keeps its part of the protocol,
  /// then throws. It calls `meanwhile` while it waits.
  void transmit(const std::function<void()>& meanwhile);

  [[nodiscard]] const std::vector<Ghosts>& arrivals() const { return incoming_.ghosts; }
  [[nodiscard]] bool receives() const { return !incoming_.sizes.empty(); }

 private:
  /// The parcels of one direction, by peer.
  struct Side {
    std::vector<Ghosts> ghosts;
    std::map<int, std::size_t> sizes;
    bool may_spill = true;
    std::map<int, std::shared_ptr<Store>> stores;
    std::vector<Parcel> parcels;
  };

  [[nodiscard]] int peer_of(const plan::Move& move) const;
  [[nodiscard]] Dense cells_of(const plan::Move& move) const;
  [[nodiscard]] Side lay_out(const std::vector<plan::Move>& moves) const;
  void allocate_on_device();
  void allocate_on_host();

  Communicator* comm_;
  Tiers* tiers_;
  const Job* job_;
  Side incoming_;
  Side outgoing_;
  Link* link_ = nullptr;
  std::shared_ptr<DeviceBuffer> buffer_;
};

}  // namespace spillway::detail
