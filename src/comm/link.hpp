#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>

#include "comm/communicator.hpp"

namespace spillway::detail {

/// Device memory on its way to or from a peer.
struct Parcel {
  int peer = 0;
  std::span<std::byte> bytes;
};

/// Moves device memory straight between ranks.
class Link {
 public:
  Link() = default;
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  virtual ~Link() = default;

  /// Collective, within `together_with_alarm`. The device must be done with what is sent. Parcels
  /// to or from one peer match in order. It calls `meanwhile`, which must not throw, until they
  /// have all arrived or the alarm is raised.
  virtual void exchange(std::span<const Parcel> sends, std::span<const Parcel> receives,
                        const std::function<void()>& meanwhile) = 0;
};

/// For a device whose memory is the host's.
[[nodiscard]] std::unique_ptr<Link> make_mpi_link(Communicator& comm);

}  // namespace spillway::detail
