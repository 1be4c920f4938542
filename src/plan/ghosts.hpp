#pragma once

// Which cells the ranks send each other for a pass, and in what order. They go in waves, by the
// planes of the pass's axis, so that a rank can work on some planes while the next are under way.

#include <vector>

#include "plan/pass.hpp"

namespace spillway::detail::plan {

/// Cells that `from` owns and `to` needs, at `box + shift`.
struct Move {
  int version = none;
  int from = 0;
  int to = 0;
  Box3 box;
  Index3 shift;
  int wave = none;  ///< `none` if they need not travel.
};

/// Of the rank with the largest share.
struct GhostBytes {
  double sides = 0;  ///< Beside the planes of its share.
  double faces = 0;  ///< In the planes below and above.

  [[nodiscard]] double all() const { return sides + faces; }
};

[[nodiscard]] GhostBytes ghost_bytes(const Pass& pass);

/// How many waves the ghosts beside a share come in. Each has at least about a page.
[[nodiscard]] int side_waves(const Pass& pass, std::size_t page_bytes);

/// The waves that come to one rank. A streamed pass gets them in the order of its planes. One in
/// core gets the sides first and both faces last, since it can begin anywhere. Guests that are not
/// streamed come whole, in the first wave.
class Waves {
 public:
  /// `page_bytes` is the same on all ranks. `pass` must outlive them.
  Waves(const Pass& pass, const Box3& territory, std::size_t page_bytes);

  /// Adds the part of `move` that each wave has.
  void cut(const Move& move, std::vector<Move>& moves) const;

  /// In core: the planes below this are whole, from the share's first on, once `waves` have come.
  [[nodiscard]] std::int64_t whole_until(int waves) const;

 private:
  const Pass* pass_;
  std::vector<std::int64_t> cuts_;
};

/// Where each cell comes from that `rank` needs of the pass's stored inputs, its own share
/// included. They are in the order of their waves, and the moves between two ranks come in the same
/// order here and in `moves_from`.
[[nodiscard]] std::vector<Move> moves_to(const Pass& pass, int rank, std::size_t page_bytes);

/// What `rank` has to send.
[[nodiscard]] std::vector<Move> moves_from(const Pass& pass, int rank, std::size_t page_bytes);

}  // namespace spillway::detail::plan
