#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "comm/delivery.hpp"

namespace spillway::detail {

/// Device memory on its way to or from a peer.
struct Parcel {
  int peer = 0;
  std::span<std::byte> bytes;
  int wave = 0;
};

/// Moves device memory straight between ranks.
class Link {
 public:
  Link() = default;
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  virtual ~Link() = default;

  /// Collective, within `together_with_alarm`. The device must be done with what is sent. Parcels
  /// are in the order of their waves, and those to or from one peer match in order.
  [[nodiscard]] virtual std::unique_ptr<Delivery> start(std::span<const Parcel> sends,
                                                        std::span<const Parcel> receives) = 0;
};

/// For a device whose memory is the host's.
[[nodiscard]] std::unique_ptr<Link> make_mpi_link(Communicator& comm);

}  // namespace spillway::detail
