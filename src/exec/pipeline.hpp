#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>

#include "exec/drive.hpp"
#include "exec/launcher.hpp"
#include "exec/tile_transfers.hpp"

namespace spillway::detail {

/// Takes the tiles of a pass through the queues, in the order that `plan/window.hpp` sets.
class Pipeline final : public Polled {
 public:
  /// All must outlive it. If it is `watched` by a timeout, it shows progress within a tile too.
  Pipeline(const Job& job, const plan::Tiles& tiles, Exchange& exchange, TileTransfers& transfers,
           Launcher& launcher, Lane& up, Lane& down, bool watched);

  /// For a pass in core whose ghosts may travel while it runs: starts on what needs none of them.
  void start_interior();

  bool advance() override;
  bool finished() override;
  [[nodiscard]] bool awaits_others() const override { return !exchange_->finished(); }
  [[nodiscard]] bool needs_all_cores() const override;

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
  bool continue_interior();
  void launch_rest(int j, const Box3& part);
  [[nodiscard]] bool has_ghosts_for(std::int64_t t);
  bool upload();
  bool compute();
  bool pass_milestone();
  bool retire();
  bool download();

  const Job* job_;
  const plan::Tiles* tiles_;
  Exchange* exchange_;
  TileTransfers* transfers_;
  Launcher* launcher_;
  Lane* up_;
  Lane* down_;
  Device* device_;
  bool watched_;
  std::optional<plan::Waves> waves_;  ///< Set if it has started on the interior.
  int waves_up_ = 0;
  Ticket last_wave_;
  std::int64_t whole_until_ = INT64_MIN;
  std::vector<Box3> interiors_;  ///< Of each launch, for the planes below that.
  std::size_t interiors_begun_ = 0;
  std::vector<Box3> computed_;  ///< Of each launch.
  Ticket last_interior_;
  std::optional<int> next_tiles_wave_;
  std::deque<Ticket> milestones_;  ///< They tell a long run of launches from a device that hangs.
  Tickets uploads_;
  Tickets launches_;
  Tickets downloads_;
  std::int64_t uploads_described_ = 0;
  std::int64_t uploads_opened_ = 0;
  std::int64_t uploads_retired_ = 0;
  std::int64_t downloads_opened_ = 0;
};

}  // namespace spillway::detail
