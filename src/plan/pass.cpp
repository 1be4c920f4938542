#include "plan/pass.hpp"

#include <algorithm>

#include "plan/fuse.hpp"
#include "plan/schedule.hpp"

namespace spillway::detail::plan {
namespace {

bool reflects(Rule rule) { return rule == Rule::mirror || rule == Rule::symmetric; }

/// A reflection turns a read below a cell into one above it, and a launch that sticks out of a
/// shorter array reads further back than its offsets say.
Margin folded_reach(const Stencil& stencil, const Box3& box, const Index3& extent) {
  Margin reach = stencil.reach;
  for (int axis = 0; axis < 3; ++axis) {
    const AxisRules rules = stencil.rules[axis];
    if (reflects(rules.low) || reflects(rules.high)) {
      reach.below[axis] = reach.above[axis] = std::max(reach.below[axis], reach.above[axis]);
    }
    if (rules.low != Rule::periodic) {
      reach.below[axis] += 2 * std::max<std::int64_t>(box.hi[axis] - extent[axis], 0);
    }
  }
  return reach;
}

/// What a read needs of its input, for a launch with the halo `around`.
Halo halo_of_read(const Pass& pass, const Halo& around, const Box3& box, const Operand& declared,
                  const PassOperand& operand) {
  Halo halo = around;
  if (!declared.stencil) return halo;
  const Box3 touched = grow(box, declared.stencil->reach);
  for (int axis = 0; axis < 3; ++axis) {
    halo.depth.below[axis] += operand.reach.below[axis];
    halo.depth.above[axis] += operand.reach.above[axis];
    const bool crosses =
        touched.lo[axis] < 0 || touched.hi[axis] > pass.version(operand.input).extent[axis];
    if (crosses && pass.ghosted[axis] && declared.stencil->rules[axis].low == Rule::periodic) {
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
          halo_of_read(pass, launch.halo, declared.box, declared.operands[k], operand));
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
    if (launch.halo.wraps[axis] && pass.version(v).extent[axis] != launch.extent[axis]) {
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
  for (const PassVersion& version : pass.versions) pass.frame.halo.include(version.halo);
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
                      std::max(pass.workspace.fixed, launch.workspace.fixed)};
    pass.small_bytes += launch.small_bytes;
    pass.frame.aligned = pass.frame.aligned || launch.aligns_rows;
  }
  pass.storage = pass.frame;
}

/// Eight cells make whole sectors of GPU memory, and four whole packs. Short rows would waste too
/// much for either.
std::int64_t row_multiple(const Frame& frame, const Partition& partition) {
  const std::int64_t cells = partition.widest(frame.extent)[partition.axes() - 1];
  if (!frame.aligned || cells < 32) return 1;
  return cells < 128 ? 4 : 8;
}

Box3 stored_box(const Frame& frame, const Partition& partition, const Box3& share) {
  const Box3 padded = grow({{}, frame.extent}, frame.padding);
  Box3 box = grow(share, frame.halo.depth);
  for (int axis = 0; axis < 3; ++axis) {
    if (frame.halo.wraps[axis]) continue;
    box.lo[axis] = std::max(box.lo[axis], padded.lo[axis]);
    box.hi[axis] = std::min(box.hi[axis], padded.hi[axis]);
  }
  const int last = partition.axes() - 1;
  const std::int64_t multiple = row_multiple(frame, partition);
  box.lo[last] = floor_divide(box.lo[last], multiple) * multiple;
  box.hi[last] = round_up(box.hi[last], multiple);
  return box;
}

}  // namespace

void Halo::include(const Halo& other) {
  depth = larger(depth, other.depth);
  for (int axis = 0; axis < 3; ++axis) wraps[axis] = wraps[axis] || other.wraps[axis];
}

Box3 Halo::around(const Box3& share, const Index3& extent) const {
  if (share.empty()) return {};
  Box3 box = grow(share, depth);
  for (int axis = 0; axis < 3; ++axis) {
    if (wraps[axis]) continue;
    box.lo[axis] = std::max<std::int64_t>(box.lo[axis], 0);
    box.hi[axis] = std::min(box.hi[axis], extent[axis]);
  }
  return box;
}

void Frame::include(const Frame& other) {
  extent = larger(extent, other.extent);
  halo.include(other.halo);
  padding = larger(padding, other.padding);
  aligned = aligned || other.aligned;
}

Box3 Frame::box(const Partition& partition, const Box3& territory) const {
  const Box3 share = share_of(territory, extent);
  return share.empty() ? Box3{} : stored_box(*this, partition, share);
}

Index3 Frame::largest(const Partition& partition) const {
  return largest(partition, partition.widest(extent));
}

Index3 Frame::largest(const Partition& partition, const Index3& share) const {
  Index3 widths = extents(grow({{}, share}, halo.depth));
  widths[partition.axes() - 1] += 2 * (row_multiple(*this, partition) - 1);
  const Box3 whole = stored_box(*this, partition, {{}, extent});
  for (int axis = 0; axis < 3; ++axis) widths[axis] = std::min(widths[axis], whole.extent(axis));
  return widths;
}

double Pass::bystanding_bytes() const {
  std::size_t before = 0;
  std::size_t after = 0;
  for (int v = 0; v < std::ssize(versions); ++v) {
    if (version(v).origin != Origin::stored) continue;
    if (versions[v].writer == none) before += version(v).cell_bytes;
    if (versions[v].kept) after += version(v).cell_bytes;
  }
  return std::max(chain->working_bytes - static_cast<double>(std::max(before, after)), 0.0);
}

Box3 Pass::needed(int v, const Box3& territory) const {
  return versions[v].halo.around(share_of(territory, frame.extent), version(v).extent);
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

  std::vector<int> local(chain_->versions.size(), none);
  const auto number = [&](int id, int writer) {
    if (id == none) return none;
    if (local[id] == none) {
      local[id] = static_cast<int>(pass.versions.size());
      const bool later = last_reader_[id] >= first + count;
      pass.versions.push_back({id, writer, later || chain_->versions[id].held, later});
    }
    return local[id];
  };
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
    if (declared.partition != &pass.partition() || (along == 1 && declared.whole_planes)) {
      return std::nullopt;
    }
    PassLaunch& launch = pass.launches[j];
    launch.extent = declared.box.hi;
    launch.operands.reserve(declared.operands.size());
    for (const Operand& operand : declared.operands) {
      PassOperand& added = launch.operands.emplace_back();
      added.input = number(operand.input, none);
      added.output = number(operand.output, j);
      const Index3& extent = pass.version(std::max(added.input, added.output)).extent;
      launch.extent = larger(launch.extent, extent);
      if (operand.stencil) added.reach = folded_reach(*operand.stencil, declared.box, extent);
      if (declared.saves) pass.versions[added.input].saved = true;
      if (declared.saves_later) pass.versions[added.input].kept = true;
    }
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
