#pragma once

#include <map>
#include <memory>
#include <vector>

#include "plan/ghosts.hpp"
#include "runtime/job.hpp"
#include "runtime/lanes.hpp"

namespace spillway::detail {

/// Moves boxes between ranks before a pass. All that goes from one rank to another is one parcel.
/// With a link, the parcels of a pass in core are packed in device memory. Otherwise each is a
/// store like any other. So ghosts stay within the budgets too.
class Exchange {
 public:
  /// Cells that this rank needs. After `transmit`, those of other ranks are at `offset` in
  /// `store`, or else `on_device`.
  struct Arrival {
    plan::Move move;
    Store* store = nullptr;
    std::byte* on_device = nullptr;
    std::size_t offset = 0;
  };

  /// Lays out the parcels. Not collective.
  Exchange(Resources& resources, const Job& job);

  /// What the parcels would take in device memory.
  [[nodiscard]] std::size_t device_bytes() const;

  /// Copies aside what the others need, `on_device` or not as on all ranks. Not collective.
  void pack(bool on_device, Lane& up, Lane& down);

  /// Collective, within `together_with_alarm`. A rank that fails keeps its part of the protocol,
  /// then throws. It calls `meanwhile` while it waits.
  void transmit(const std::function<void()>& meanwhile);

  [[nodiscard]] const std::vector<Arrival>& arrivals() const { return incoming_.places; }
  [[nodiscard]] bool receives() const { return !incoming_.sizes.empty(); }

 private:
  /// The parcels of one direction, by peer.
  struct Side {
    std::vector<Arrival> places;
    std::map<int, std::size_t> sizes;
    bool may_spill = true;
    std::map<int, std::unique_ptr<Store>> stores;
    std::vector<Parcel> parcels;
  };

  [[nodiscard]] int peer_of(const plan::Move& move) const;
  [[nodiscard]] Side lay_out(const std::vector<plan::Move>& moves) const;
  void pack_on_device(Lane& up);
  void pack_on_host(Lane& down);

  Resources* resources_;
  const Job* job_;
  Side incoming_;
  Side outgoing_;
  bool on_device_ = false;
  std::shared_ptr<DeviceBuffer> buffer_;
};

}  // namespace spillway::detail
