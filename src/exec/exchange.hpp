#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "comm/link.hpp"
#include "exec/job.hpp"
#include "exec/message_list.hpp"
#include "exec/packer.hpp"
#include "plan/ghosts.hpp"

namespace spillway::detail {

/// Moves ghosts between ranks while a pass runs. What one rank sends another in a wave is one
/// parcel. With a link, the parcels are packed in device memory. Otherwise each peer's are in a
/// store like any other. So ghosts stay within the budgets too.
class Exchange {
 public:
  /// Cells that travel, or that this rank needs and has already.
  struct Ghosts {
    plan::Move move;
    std::size_t offset = 0;  ///< In all that its two ranks exchange.
    Home packed{};           ///< That place, once `pack` has run. It is nowhere for a rank's own.
  };

  /// Lays out the parcels. Not collective. All three must outlive it.
  Exchange(Communicator& comm, Tiers& tiers, const Job& job);

  /// What the parcels would take in device memory.
  [[nodiscard]] std::size_t device_bytes() const;

  /// Takes the memory for the parcels, and copies aside what the others need, unless that can be
  /// done during the pass. `link` is null on all ranks or on none. Not collective.
  void pack(Link* link, Lane& up, Lane& down);

  /// Collective, within `together_with_alarm`. It must be followed by `finish`, whatever fails.
  void start();

  /// True if anything has moved.
  bool advance();
  [[nodiscard]] bool finished() const { return !delivery_; }

  /// Waits for the rest, and packs no more. So a rank keeps its part of the protocol after a
  /// failure.
  void finish();

  /// The waves before this one are there.
  [[nodiscard]] int arrived() const { return arrived_; }

  /// In the order of their waves.
  [[nodiscard]] const std::vector<Ghosts>& arrivals() const { return incoming_.ghosts; }

  /// True if ghosts come, and the pass can run while they do.
  [[nodiscard]] bool overlaps() const { return !incoming_.parcels.empty() && !staged_; }

  /// The lowest plane of input `v`, from `first` on, that is still to be packed.
  [[nodiscard]] std::int64_t next_to_pack(int v, std::int64_t first) const {
    return packer_.next_plane(job_->versions[v]->home, job_->pass.axis, first);
  }

 private:
  /// A wave's part of what goes to or comes from one peer.
  struct Range {
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  struct Peer {
    std::size_t bytes = 0;
    std::shared_ptr<Store> store{};
    std::byte* on_device = nullptr;
  };

  /// The parcels of one direction.
  struct Side {
    int plan::Move::* peer;
    std::vector<Ghosts> ghosts{};
    std::map<int, Peer> peers{};
    std::map<std::pair<int, int>, Range> parcels{};  ///< By wave and peer.
    bool may_spill = true;
  };

  [[nodiscard]] Dense cells_of(const plan::Move& move) const;
  [[nodiscard]] Side lay_out(const std::vector<plan::Move>& moves, int plan::Move::* peer) const;
  void allocate();
  [[nodiscard]] bool can_pack_later() const;
  [[nodiscard]] std::unique_ptr<MessageList> list_messages(const Side& side, bool sending);
  [[nodiscard]] static std::vector<Parcel> parcels_of(const Side& side);

  Communicator* comm_;
  Tiers* tiers_;
  const Job* job_;
  Side incoming_;
  Side outgoing_;
  Link* link_ = nullptr;
  std::shared_ptr<DeviceBuffer> buffer_;
  bool staged_ = false;  ///< Parcels are in the scratch file, and take the staging pages.
  Packer packer_;
  std::exception_ptr failure_;  ///< Of the scratch file, under a message.
  std::unique_ptr<MessageList> out_;
  std::unique_ptr<MessageList> in_;
  std::unique_ptr<Delivery> delivery_;
  int arrived_ = 0;
  std::chrono::steady_clock::time_point start_;
  std::optional<Spanning> span_;
};

}  // namespace spillway::detail
