#include "plan/pass.hpp"

#include <algorithm>

#include "plan/fuse.hpp"
#include "plan/schedule.hpp"

namespace spillway::detail::plan {
namespace {

bool reflects(Rule rule) { return rule == Rule::mirror || rule == Rule::symmetric; }

/// A reflection turns a read below a cell into one above it, and a launch that sticks out of an
/// array reads further back than its offsets say.
Margin folded_reach(const Stencil& stencil, const Box3& box, const Index3& extent) {
  Margin reach = stencil.reach;
  for (int axis = 0; axis < 3; ++axis) {
    const AxisRules rules = stencil.rules[axis];
    if (reflects(rules.low) || reflects(rules.high)) {
      reach.below[axis] = reach.above[axis] = std::max(reach.below[axis], reach.above[axis]);
    }
    if (rules.low == Rule::periodic) continue;
    const auto back = [](Rule rule, std::int64_t beyond) -> std::int64_t {
      if (rule == Rule::constant || beyond <= 0) return 0;
      return reflects(rule) ? 2 * beyond : beyond;
    };
    reach.below[axis] += back(rules.high, box.hi[axis] - extent[axis]);
    reach.above[axis] += back(rules.low, -box.lo[axis]);
  }
  return reach;
}

/// The cells of an operand that belong to the positions of `launch`.
Box3 centres_of(const Launch& launch, const Operand& operand) {
  if (operand.guest == nullptr) return launch.box;
  return intersect(image_of(operand.guest->map, launch.box), operand.guest->part);
}

/// True if `operand` is read across a periodic face of its axis `own`.
bool crosses_face(const Launch& launch, const Operand& operand, const Index3& extent, int own) {
  if (!operand.stencil || operand.stencil->rules[own].low != Rule::periodic) return false;
  const Box3 touched = grow(centres_of(launch, operand), operand.stencil->reach);
  return touched.lo[own] < 0 || touched.hi[own] > extent[own];
}

/// Adds what the launch touches to the guest's span. Returns `reach` in the pass's positions.
Margin admit_guest(GuestFrame& frame, const Launch& launch, const Operand& operand,
                   const Index3& extent, const Margin& reach) {
  Box3 touched = grow(centres_of(launch, operand), reach);
  if (launch.box.empty()) touched = {};
  Margin positions;
  for (int own = 0; own < 3; ++own) {
    if (operand.output != none || crosses_face(launch, operand, extent, own)) {
      touched.lo[own] = 0;
      touched.hi[own] = extent[own];
    }
    const auto [from, times, over, plus] = frame.map[own];
    if (from == none) continue;
    positions.below[from] = operand.guest->between
                                ? divide_up<std::int64_t>((reach.below[own] + 1) * over, times) - 1
                                : reach.below[own] * over / times;
    positions.above[from] = divide_up<std::int64_t>(reach.above[own] * over, times);
  }
  frame.span = bounds(frame.span, intersect(touched, {{}, extent}));
  return positions;
}

/// What a read needs of its input, for a launch with the halo `around`.
Halo halo_of_read(const Pass& pass, const Halo& around, const Launch& launch,
                  const Operand& declared, const PassOperand& operand) {
  Halo halo = around;
  for (int axis = 0; axis < 3; ++axis) {
    halo.depth.below[axis] += operand.reach.below[axis];
    halo.depth.above[axis] += operand.reach.above[axis];
    const int own = declared.guest != nullptr ? own_axis(declared.guest->map, axis) : axis;
    if (own != none && pass.ghosted[axis] &&
        crosses_face(launch, declared, pass.version(operand.input).extent, own)) {
      halo.wraps[axis] = true;
    }
  }
  return halo;
}

/// From the last launch back: each must cover what its readers need.
void find_halos(Pass& pass) {
  for (int j = pass.size() - 1; j >= 0; --j) {
    PassLaunch& launch = pass.launches[j];
    const Launch& declared = pass.launch(j);
    for (const PassOperand& operand : launch.operands) {
      if (operand.output != none) launch.halo.include(pass.versions[operand.output].halo);
    }
    for (std::size_t k = 0; k < launch.operands.size(); ++k) {
      const PassOperand& operand = launch.operands[k];
      if (operand.input == none) continue;
      pass.versions[operand.input].halo.include(
          halo_of_read(pass, launch.halo, declared, declared.operands[k], operand));
    }
  }
}

/// Beyond a face, a launch needs all its arrays to repeat with one period, and a cell cannot hold
/// both a periodic ghost and a filled edge.
bool wraps_agree(const Pass& pass, int j, int axis) {
  const PassLaunch& launch = pass.launches[j];
  for (std::size_t k = 0; k < launch.operands.size(); ++k) {
    const PassOperand& operand = launch.operands[k];
    const int v = std::max(operand.input, operand.output);
    const int own = launch.halo.wraps[axis] ? own_axis(pass.map_of(v), axis) : none;
    if (own != none) {
      const auto [from, times, over, plus] = pass.map_of(v)[own];
      if (plus != 0 || pass.version(v).extent[own] * over != launch.extent[axis] * times)
        return false;
    }
    const auto& stencil = pass.launch(j).operands[k].stencil;
    if (pass.launch(j).fills_edges && stencil && stencil->rules[axis].low != Rule::periodic &&
        operand.reach.below[axis] + operand.reach.above[axis] > 0 &&
        pass.versions[v].halo.wraps[axis]) {
      return false;
    }
  }
  return true;
}

void find_frame(Pass& pass) {
  for (const PassVersion& version : pass.versions) {
    (version.guest == none ? pass.frame.halo : pass.guests[version.guest].halo)
        .include(version.halo);
  }
  for (int j = 0; j < pass.size(); ++j) {
    const Launch& launch = pass.launch(j);
    pass.frame.extent = larger(pass.frame.extent, pass.launches[j].extent);
    for (const Operand& operand : launch.operands) {
      if (launch.fills_edges && operand.stencil) {
        pass.frame.padding = larger(pass.frame.padding, operand.stencil->reach);
      }
    }
    pass.workspace = {std::max(pass.workspace.per_cell, launch.workspace.per_cell),
                      std::max(pass.workspace.margin, launch.workspace.margin),
                      std::max(pass.workspace.fixed, launch.workspace.fixed),
                      std::max(pass.workspace.lent, launch.workspace.lent)};
    pass.small_bytes += launch.small_bytes;
    pass.frame.aligned = pass.frame.aligned || launch.aligns_rows;
  }
  pass.storage = pass.frame;
}

/// Gives the chain's versions their numbers in a pass, one for each frame that they are used in.
class Numbering {
 public:
  Numbering(Pass& pass, std::span<const int> last_reader)
      : pass_(&pass), last_reader_(last_reader), first_(pass.chain->versions.size(), none) {}

  /// False if the pass writes the input, and leaves it where this operand cannot read it.
  bool add(const Operand& operand, int j, PassOperand& added) {
    const int guest = operand.guest != nullptr ? frame_for(operand) : none;
    if (operand.input != none) {
      const int known = first_[operand.input];
      if (known == landed) return false;
      if (known == none) {
        added.input = append(operand.input, none, guest);
      } else if (pass_->versions[known].guest == guest) {
        added.input = known;
      } else if (pass_->versions[known].writer == none) {
        added.input = once_more(known, guest);
      } else {
        return false;
      }
    }
    if (operand.output != none) added.output = append(operand.output, j, guest);
    return true;
  }

  void land(const Launch& launch) {
    if (launch.landing_output != none) first_[launch.landing_output] = landed;
    if (launch.landing_input == none) return;
    for (PassVersion& version : pass_->versions) {
      if (version.id == launch.landing_input) version.kept = true;
    }
  }

 private:
  static constexpr int landed = -2;

  int frame_for(const Operand& operand) {
    const int id = std::max(operand.input, operand.output);
    const IndexMap& map = operand.guest->map;
    // Parts of several arrays that follow no position have nothing to do with each other.
    const bool loose = std::ranges::count(map, none, &AxisMap::from) == 3;
    for (const PassVersion& version : pass_->versions) {
      if (version.guest == none || (loose && version.id != id)) continue;
      const GuestFrame& frame = pass_->guests[version.guest];
      if (frame.map == map && frame.partition == pass_->chain->versions[id].partition)
        return version.guest;
    }
    pass_->guests.push_back({map, pass_->chain->versions[id].partition});
    return static_cast<int>(pass_->guests.size()) - 1;
  }

  int append(int id, int writer, int guest) {
    const auto v = static_cast<int>(pass_->versions.size());
    const bool later = last_reader_[id] >= pass_->first + pass_->length;
    pass_->versions.push_back({id, writer, later || pass_->chain->versions[id].held, later});
    pass_->versions.back().guest = guest;
    if (guest != none) ++pass_->guests[guest].versions;
    if (first_[id] == none) first_[id] = v;
    return v;
  }

  int once_more(int known, int guest) {
    const int id = pass_->versions[known].id;
    for (int v = known; v < std::ssize(pass_->versions); ++v) {
      if (pass_->versions[v].id == id && pass_->versions[v].guest == guest) return v;
    }
    const int v = append(id, none, guest);
    pass_->versions[known].alone = pass_->versions[v].alone = false;
    return v;
  }

  Pass* pass_;
  std::span<const int> last_reader_;
  std::vector<int> first_;  ///< The first number that each version of the chain has got.
};

}  // namespace

bool Pass::needs_whole(int along) const {
  for (int j = 0; j < size(); ++j) {
    if (launch(j).needs_whole(along)) return true;
  }
  return false;
}

double Pass::bytes_of(int v) const {
  const auto bytes = static_cast<double>(version(v).cell_bytes);
  if (versions[v].guest == none) return bytes;
  return bytes * static_cast<double>(guests[versions[v].guest].span.volume()) /
         std::max(static_cast<double>(Box3{{}, frame.extent}.volume()), 1.0);
}

bool Pass::holds_whole(int v) const {
  if (versions[v].guest == none || versions[v].writer != none) return true;
  return versions[v].alone && partition().ranks() == 1 && partition_of(v).ranks() == 1 &&
         covers(needed(v, partition().territory(0)), {{}, version(v).extent});
}

double Pass::bystanding_bytes() const {
  std::size_t before = 0;
  std::size_t after = 0;
  for (int v = 0; v < std::ssize(versions); ++v) {
    if (version(v).origin != Origin::stored || versions[v].guest != none) continue;
    if (versions[v].writer == none) before += version(v).cell_bytes;
    if (versions[v].kept) after += version(v).cell_bytes;
  }
  return std::max(chain->working_bytes - static_cast<double>(std::max(before, after)), 0.0);
}

Box3 Pass::needed(int v, const Box3& territory) const {
  const Box3 share = share_of(territory, frame.extent);
  const Halo& halo = versions[v].halo;
  if (versions[v].guest == none) return halo.around(share, version(v).extent);
  const GuestFrame& guest = guests[versions[v].guest];
  Box3 cells = guest.box(share, halo, ghosted);
  for (int own = 0; own < 3; ++own) {
    if (!guest.wraps(halo, own)) cells = planes(cells, 0, version(v).extent[own], own);
  }
  return cells.empty() ? Box3{} : cells;
}

Box3 Pass::owned(int v, const Box3& territory) const {
  if (versions[v].guest == none) return share_of(territory, version(v).extent);
  return intersect(cells_in(map_of(v), share_of(territory, frame.extent)), {{}, version(v).extent});
}

Box3 Pass::region(int j, const Box3& territory) const {
  return launches[j].halo.around(share_of(territory, frame.extent), launches[j].extent);
}

PassBuilder::PassBuilder(const Chain& chain)
    : chain_(&chain), last_reader_(chain.versions.size(), none) {
  for (int j = 0; j < std::ssize(chain.launches); ++j) {
    for (const Operand& operand : chain.launches[j].operands) {
      if (operand.input != none) last_reader_[operand.input] = j;
    }
    if (const int landing = chain.launches[j].landing_input; landing != none)
      last_reader_[landing] = j;
  }
  repeats_ = count_repeats(chain, last_reader_);
}

std::optional<Pass> PassBuilder::build(int first, int count, bool streamed, const Machine* fusing,
                                       int along) const {
  Pass pass;
  pass.chain = chain_;
  pass.first = first;
  pass.length = count;
  pass.streamed = streamed;
  pass.axis = along;
  if (along >= pass.partition().axes()) return std::nullopt;
  for (int axis = 0; axis < 3; ++axis) {
    pass.ghosted[axis] = pass.partition().is_cut(axis) || (axis == along && streamed);
  }

  Numbering numbering(pass, last_reader_);
  pass.launches.reserve(count);
  for (int at = 0; at < count; at += pass.launch(pass.size() - 1).steps) {
    PassLaunch& launch = pass.launches.emplace_back();
    launch.first = at;
    const int repeats = std::min(repeats_[first + at], count - at);
    if (fusing == nullptr || repeats < 2) continue;
    if (std::optional<Launch> steps = fuse(*chain_, first + at, repeats, *fusing)) {
      launch.fused = static_cast<int>(pass.fused.size());
      pass.fused.push_back(std::move(*steps));
    }
  }
  for (int j = 0; j < pass.size(); ++j) {
    const Launch& declared = pass.launch(j);
    if (declared.partition != &pass.partition() || (streamed && declared.needs_whole(along))) {
      return std::nullopt;
    }
    PassLaunch& launch = pass.launches[j];
    launch.extent = larger(declared.box.hi, declared.extent);
    launch.operands.reserve(declared.operands.size());
    for (const Operand& operand : declared.operands) {
      PassOperand& added = launch.operands.emplace_back();
      if (!numbering.add(operand, j, added)) return std::nullopt;
      const int v = std::max(added.input, added.output);
      const Index3& extent = pass.version(v).extent;
      if (operand.stencil)
        added.reach = folded_reach(*operand.stencil, centres_of(declared, operand), extent);
      if (operand.guest == nullptr) {
        launch.extent = larger(launch.extent, extent);
      } else {
        added.reach = admit_guest(pass.guests[pass.versions[v].guest], declared, operand, extent,
                                  added.reach);
      }
      if (declared.saves) pass.versions[added.input].saved = true;
      if (declared.saves_later) pass.versions[added.input].kept = true;
    }
    numbering.land(declared);
  }

  find_halos(pass);
  for (int j = 0; j < pass.size(); ++j) {
    for (int axis = 0; axis < 3; ++axis) {
      if (!wraps_agree(pass, j, axis)) return std::nullopt;
    }
  }
  find_frame(pass);
  if (streamed) assign_lags(pass);
  assign_slots(pass);
  return pass;
}

}  // namespace spillway::detail::plan
