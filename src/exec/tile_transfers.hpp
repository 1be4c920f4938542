#pragma once

#include <cstdint>
#include <vector>

#include "exec/exchange.hpp"
#include "exec/window_memory.hpp"

namespace spillway::detail {

/// What goes up and comes down on each tile of a pass.
class TileTransfers {
 public:
  /// All must outlive it.
  TileTransfers(const Job& job, const WindowMemory& memory, const Exchange& exchange,
                const plan::Tiles& tiles);

  /// All that does not travel.
  void add_own(Lane& up, std::int64_t t) const;

  /// What travels in the waves from `first` up to `end`.
  void add_ghosts(Lane& up, std::int64_t t, int first, int end) const;

  /// The last wave that has cells for tile `t`, or `none`.
  [[nodiscard]] int last_wave(std::int64_t t) const;

  void add_download(Lane& down, std::int64_t t) const;

  /// Once tile `t` is up, frees the pages of dead inputs that no later tile reads.
  void retire_upload(std::int64_t t) const;

 private:
  /// The planes of a dead input from `first` on are freed as they go up.
  struct Dying {
    int version;
    std::int64_t first;
  };

  [[nodiscard]] Box3 part_of(const plan::Move& move, std::int64_t t) const;
  void upload_move(Lane& up, std::int64_t t, const Exchange::Ghosts& arrival) const;

  const Job* job_;
  const WindowMemory* memory_;
  const Exchange* exchange_;
  const plan::Tiles* tiles_;
  std::vector<int> unstored_inputs_;
  std::vector<int> outputs_;
  std::vector<Dying> dying_;
};

}  // namespace spillway::detail
