#include "plan/ghosts.hpp"

#include <algorithm>
#include <set>

namespace spillway::detail::plan {
namespace {

bool is_stored_input(const Pass& pass, int v) {
  return pass.versions[v].writer == none && pass.version(v).origin == Origin::stored;
}

void add_moves(const Pass& pass, int v, int from, int to, const std::vector<Image>& needed,
               std::vector<Move>& moves) {
  const Box3 share = pass.partition().share(from, pass.version(v).extent);
  for (const Image& image : needed) {
    const Box3 box = intersect(image.box, share);
    if (!box.empty()) moves.push_back({v, from, to, box, image.shift});
  }
}

/// The ranks whose shares of `shared` meet any of `boxes`.
std::set<int> owners_of(const Pass& pass, const std::vector<Image>& boxes, const Index3& shared) {
  std::set<int> ranks;
  for (const Image& image : boxes) {
    for (const int rank : pass.partition().owners(image.box, shared)) ranks.insert(rank);
  }
  return ranks;
}

}  // namespace

std::vector<Move> moves_to(const Pass& pass, int rank) {
  std::vector<Move> moves;
  for (int v = 0; v < std::ssize(pass.versions); ++v) {
    if (!is_stored_input(pass, v)) continue;
    const Index3& extent = pass.version(v).extent;
    const std::vector<Image> needed =
        images(pass.needed(v, pass.partition().territory(rank)), extent);
    for (const int from : owners_of(pass, needed, extent)) {
      add_moves(pass, v, from, rank, needed, moves);
    }
  }
  return moves;
}

std::vector<Move> moves_from(const Pass& pass, int rank) {
  std::vector<Move> moves;
  if (pass.partition().ranks() == 1) return moves;
  for (int v = 0; v < std::ssize(pass.versions); ++v) {
    if (!is_stored_input(pass, v)) continue;
    const Index3& extent = pass.version(v).extent;
    const Box3 share = pass.partition().share(rank, extent);
    if (share.empty()) continue;
    // Whoever needs these cells has a share within the mirrored halo. Shares are of the frame's
    // extent, and twice its excess covers the difference between the two periods.
    const Halo& halo = pass.versions[v].halo;
    Margin mirrored{halo.depth.above, halo.depth.below};
    for (int axis = 0; axis < 3; ++axis) {
      const std::int64_t excess = pass.frame.extent[axis] - extent[axis];
      mirrored.below[axis] += 2 * excess;
      mirrored.above[axis] += 2 * excess;
    }
    const Box3 nearby = Halo{mirrored, halo.wraps}.around(share, pass.frame.extent);
    for (const int to : owners_of(pass, images(nearby, pass.frame.extent), pass.frame.extent)) {
      if (to == rank) continue;
      const Box3 needed = pass.needed(v, pass.partition().territory(to));
      add_moves(pass, v, rank, to, images(needed, extent), moves);
    }
  }
  return moves;
}

}  // namespace spillway::detail::plan
