#pragma once

#include <cstdint>
#include <vector>

#include "exec/exchange.hpp"
#include "exec/window_memory.hpp"

namespace spillway::detail {

/// What goes up and comes down on each tile of a pass.
class TileTransfers {
 public:
  enum class Cells : std::uint8_t { all, own, others };

  /// All must outlive it.
  TileTransfers(const Job& job, const WindowMemory& memory, const Exchange& exchange,
                const plan::Tiles& tiles);

  /// `own` is all that does not come from other ranks.
  void add_upload(Lane& up, std::int64_t t, Cells which) const;
  void add_download(Lane& down, std::int64_t t) const;

  /// Once tile `t` is up, frees the pages of dead inputs that no later tile reads.
  void retire_upload(std::int64_t t) const;

 private:
  /// The planes of a dead input from `first` on are freed as they go up.
  struct Dying {
    int version;
    std::int64_t first;
  };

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
