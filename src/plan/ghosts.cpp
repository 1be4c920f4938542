#include "plan/ghosts.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace spillway::detail::plan {
namespace {

constexpr std::int64_t endless = std::int64_t{1} << 60U;

/// Each wave can cost a launch in core, and out of core only some bookkeeping.
constexpr int most_waves_in_core = 8;
constexpr int most_waves_streamed = 32;
constexpr int least_planes_in_wave = 8;

/// A face has about a quarter of the cells that the sides have.
constexpr int side_waves_per_face_wave = 4;

bool is_stored_input(const Pass& pass, int v) {
  return pass.versions[v].writer == none && pass.version(v).origin == Origin::stored;
}

void add_moves(const Pass& pass, int v, int from, int to, const std::vector<Image>& needed,
               const Waves& waves, std::vector<Move>& moves) {
  const Partition& partition = pass.partition();
  const Box3 share = partition.share(from, pass.version(v).extent);
  for (const Image& image : needed) {
    const Move move{v, from, to, intersect(image.box, share), image.shift};
    if (move.box.empty()) continue;
    if (from != to || partition.sends_to_itself(image.shift)) {
      waves.cut(move, moves);
    } else {
      moves.push_back(move);
    }
  }
}

std::vector<Move> by_wave(std::vector<Move> moves) {
  std::ranges::stable_sort(moves, {}, &Move::wave);
  return moves;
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

GhostBytes ghost_bytes(const Pass& pass) {
  GhostBytes bytes;
  for (int v = 0; v < std::ssize(pass.versions) && pass.partition().is_cut(); ++v) {
    if (!is_stored_input(pass, v)) continue;
    Halo halo = pass.versions[v].halo;
    halo.wraps[pass.axis] = halo.wraps[pass.axis] && pass.partition().is_cut(pass.axis);
    const double all = pass.cells_with(halo);
    halo.depth.below[pass.axis] = halo.depth.above[pass.axis] = 0;
    const auto cell_bytes = static_cast<double>(pass.version(v).cell_bytes);
    bytes.faces += (all - pass.cells_with(halo)) * cell_bytes;
    bytes.sides += (pass.cells_with(halo) - pass.cells_with({})) * cell_bytes;
  }
  return bytes;
}

int side_waves(const Pass& pass, std::size_t page_bytes) {
  const std::int64_t planes = pass.partition().widest(pass.frame.extent)[pass.axis];
  const double pages = ghost_bytes(pass).sides / static_cast<double>(page_bytes);
  return static_cast<int>(std::clamp<std::int64_t>(
      std::min<std::int64_t>(std::llround(pages), planes / least_planes_in_wave), 1,
      pass.streamed ? most_waves_streamed : most_waves_in_core));
}

Waves::Waves(const Pass& pass, const Box3& territory, std::size_t page_bytes)
    : axis_(pass.axis), streamed_(pass.streamed), cuts_{-endless} {
  const Box3 share = share_of(territory, pass.frame.extent);
  const auto divide = [this](std::int64_t begin, std::int64_t planes, int parts) {
    for (int part = 1; part <= parts; ++part) cuts_.push_back(begin + planes * part / parts);
  };
  const int sides = side_waves(pass, page_bytes);
  const std::int64_t below = pass.frame.halo.depth.below[axis_];
  divide(share.lo[axis_] - below, below,
         streamed_ ? divide_up(sides, side_waves_per_face_wave) : 1);
  divide(share.lo[axis_], share.extent(axis_), sides);
  cuts_.push_back(endless);
}

void Waves::cut(const Move& move, std::vector<Move>& moves) const {
  const int last = static_cast<int>(cuts_.size()) - 2;
  const std::int64_t by = move.shift[axis_];
  for (int i = 0; i <= last; ++i) {
    const Box3 part = planes(move.box, cuts_[i] - by, cuts_[i + 1] - by, axis_);
    const int in_core = (i == 0 ? last : i) - 1;
    if (part.empty()) continue;
    moves.push_back({move.version, move.from, move.to, part, move.shift, streamed_ ? i : in_core});
  }
}

std::int64_t Waves::whole_until(int waves) const {
  return cuts_[std::min<std::size_t>(waves, cuts_.size() - 3) + 1];
}

std::vector<Move> moves_to(const Pass& pass, int rank, std::size_t page_bytes) {
  std::vector<Move> moves;
  const Waves waves(pass, pass.partition().territory(rank), page_bytes);
  for (int v = 0; v < std::ssize(pass.versions); ++v) {
    if (!is_stored_input(pass, v)) continue;
    const Index3& extent = pass.version(v).extent;
    const std::vector<Image> needed =
        images(pass.needed(v, pass.partition().territory(rank)), extent);
    for (const int from : owners_of(pass, needed, extent)) {
      add_moves(pass, v, from, rank, needed, waves, moves);
    }
  }
  return by_wave(std::move(moves));
}

std::vector<Move> moves_from(const Pass& pass, int rank, std::size_t page_bytes) {
  std::vector<Move> moves;
  if (!pass.partition().is_cut()) return moves;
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
      const Box3 territory = pass.partition().territory(to);
      add_moves(pass, v, rank, to, images(pass.needed(v, territory), extent),
                Waves(pass, territory, page_bytes), moves);
    }
  }
  std::erase_if(moves, [](const Move& move) { return move.wave == none; });
  return by_wave(std::move(moves));
}

}  // namespace spillway::detail::plan
