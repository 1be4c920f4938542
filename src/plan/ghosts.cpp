#include "plan/ghosts.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace spillway::detail::plan {
namespace {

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
  const Partition& partition = pass.partition_of(v);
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
std::set<int> owners_of(const Partition& partition, const std::vector<Image>& boxes,
                        const Index3& shared) {
  std::set<int> ranks;
  for (const Image& image : boxes) {
    for (const int rank : partition.owners(image.box, shared)) ranks.insert(rank);
  }
  return ranks;
}

/// At least the ranks that need any of the cells `share` of input `v`.
std::set<int> may_need(const Pass& pass, int v, const Box3& share) {
  const Index3& extent = pass.frame.extent;
  if (share.empty()) return {};
  if (pass.versions[v].guest != none)
    return owners_of(pass.partition(), {{{{}, extent}, {}}}, extent);
  if (!pass.partition().is_cut()) return {};
  // Whoever needs these cells has a share within the mirrored halo. Shares are of the frame's
  // extent, and twice its excess covers the difference between the two periods.
  const Halo& halo = pass.versions[v].halo;
  Margin mirrored{halo.depth.above, halo.depth.below};
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t excess = extent[axis] - pass.version(v).extent[axis];
    mirrored.below[axis] += 2 * excess;
    mirrored.above[axis] += 2 * excess;
  }
  return owners_of(pass.partition(),
                   images(Halo{mirrored, halo.wraps}.around(share, extent), extent), extent);
}

}  // namespace

GhostBytes ghost_bytes(const Pass& pass) {
  GhostBytes bytes;
  for (int v = 0; v < std::ssize(pass.versions) && pass.partition().is_cut(); ++v) {
    if (!is_stored_input(pass, v)) continue;
    if (pass.versions[v].guest != none) {  // The first rank stands for all.
      const Box3 needed = pass.needed(v, pass.partition().territory(0));
      const Box3 own = intersect(needed, pass.partition_of(v).share(0, pass.version(v).extent));
      bytes.sides +=
          static_cast<double>((needed.volume() - own.volume()) * pass.version(v).cell_bytes);
      continue;
    }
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
    : pass_(&pass), cuts_{-endless} {
  const int axis = pass.axis;
  const Box3 share = share_of(territory, pass.frame.extent);
  const auto divide = [this](std::int64_t begin, std::int64_t planes, int parts) {
    for (int part = 1; part <= parts; ++part) cuts_.push_back(begin + planes * part / parts);
  };
  const int sides = side_waves(pass, page_bytes);
  const std::int64_t below = pass.frame.halo.depth.below[axis];
  divide(share.lo[axis] - below, below,
         pass.streamed ? divide_up(sides, side_waves_per_face_wave) : 1);
  divide(share.lo[axis], share.extent(axis), sides);
  cuts_.push_back(endless);
}

void Waves::cut(const Move& move, std::vector<Move>& moves) const {
  const auto add = [&](const Box3& part, int wave) {
    if (!part.empty()) moves.push_back({move.version, move.from, move.to, part, move.shift, wave});
  };
  const int own = pass_->streamed_axis(move.version);
  if (own == none || (!pass_->streamed && pass_->versions[move.version].guest != none)) {
    return add(move.box, 0);
  }
  const auto first = [&](std::int64_t cut) {
    if (cut == endless || cut == -endless) return cut;
    return first_cell(pass_->map_of(move.version)[own], cut) - move.shift[own];
  };
  const int last = static_cast<int>(cuts_.size()) - 2;
  for (int i = 0; i <= last; ++i) {
    const int in_core = (i == 0 ? last : i) - 1;
    add(planes(move.box, first(cuts_[i]), first(cuts_[i + 1]), own), pass_->streamed ? i : in_core);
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
    for (const int from : owners_of(pass.partition_of(v), needed, extent)) {
      add_moves(pass, v, from, rank, needed, waves, moves);
    }
  }
  return by_wave(std::move(moves));
}

std::vector<Move> moves_from(const Pass& pass, int rank, std::size_t page_bytes) {
  std::vector<Move> moves;
  for (int v = 0; v < std::ssize(pass.versions); ++v) {
    if (!is_stored_input(pass, v)) continue;
    const Index3& extent = pass.version(v).extent;
    for (const int to : may_need(pass, v, pass.partition_of(v).share(rank, extent))) {
      const Box3 territory = pass.partition().territory(to);
      add_moves(pass, v, rank, to, images(pass.needed(v, territory), extent),
                Waves(pass, territory, page_bytes), moves);
    }
  }
  std::erase_if(moves, [](const Move& move) { return move.wave == none; });
  return by_wave(std::move(moves));
}

}  // namespace spillway::detail::plan
