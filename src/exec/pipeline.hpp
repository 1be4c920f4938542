#pragma once

#include <array>
#include <cstdint>
#include <deque>

#include "exec/drive.hpp"
#include "exec/launcher.hpp"
#include "exec/tile_transfers.hpp"

namespace spillway::detail {

/// Takes the tiles of a pass through the three queues, in the order that `plan/window.hpp` sets.
class Pipeline final : public Polled {
 public:
  /// All must outlive it. If it is `watched` by a timeout, it shows progress within a tile too.
  Pipeline(const Job& job, const plan::Tiles& tiles, TileTransfers& transfers, Launcher& launcher,
           Lane& up, Lane& down, bool watched);

  /// For an in-core pass: starts the part of the first launch that needs no ghosts from other
  /// ranks, so that it runs while they travel.
  void start_interior();

  /// While the ghosts are late, keeps the device busy with the next launch's interior. Only then,
  /// since a launch in parts is a little slower.
  void continue_interior();

  bool advance() override;
  bool finished() override;

  /// The share of the tiles that is computed.
  [[nodiscard]] double progress();

 private:
  /// The tickets of a queue's last few tiles.
  class Tickets {
   public:
    [[nodiscard]] std::int64_t count() const { return count_; }
    void push(Ticket ticket) { recent_[count_++ % recent_.size()] = ticket; }
    Ticket operator[](std::int64_t t) const {
      return t < 0 ? Ticket{} : recent_[t % recent_.size()];
    }

   private:
    std::array<Ticket, 8> recent_{};
    std::int64_t count_ = 0;
  };

  void set_busy(bool busy);
  bool upload();
  bool compute();
  bool pass_milestone();
  bool retire();
  bool download();

  const Job* job_;
  const plan::Tiles* tiles_;
  TileTransfers* transfers_;
  Launcher* launcher_;
  Lane* up_;
  Lane* down_;
  Device* device_;
  bool watched_;
  std::vector<Box3> interiors_;
  int interiors_begun_ = 0;
  Ticket last_interior_;
  std::deque<Ticket> milestones_;  ///< They tell a long run of launches from a device that hangs.
  bool own_cells_up_ = false;
  Tickets uploads_;
  Tickets launches_;
  Tickets downloads_;
  std::int64_t uploads_described_ = 0;
  std::int64_t uploads_opened_ = 0;
  std::int64_t uploads_retired_ = 0;
  std::int64_t downloads_opened_ = 0;
};

}  // namespace spillway::detail
