// Deals a piece of fused steps out to a GPU's blocks. It is arithmetic, and calls nothing of
// CUDA's.

#include "spillway/detail/kernel/fused_plan.hpp"

#include <algorithm>
#include <tuple>

#include "base/box.hpp"
#include "spillway/detail/host/call.hpp"

namespace spillway::detail::cuda {
namespace {

/// `rules` on an axis of `extent` cells, for a piece that starts at `lo`.
Faces faces_of(AxisRules rules, std::int64_t lo, std::int64_t extent) {
  Faces faces;
  if (rules.low == Rule::open) return faces;
  faces.begin = static_cast<int>(std::max<std::int64_t>(-lo, -Faces::far));
  faces.end = static_cast<int>(std::min<std::int64_t>(extent - lo, Faces::far));
  for (const int side : {0, 1}) {
    const Rule rule = side == 0 ? rules.low : rules.high;
    faces.base[side] = Faces::low_constant + side;
    if (rule == Rule::constant) continue;
    const std::int64_t beyond = side == 0 ? -1 : extent;
    faces.slope[side] = rule == Rule::periodic ? 1 : (rule == Rule::clamp ? 0 : -1);
    faces.base[side] = fold_once(beyond, extent, rule) - lo - faces.slope[side] * (beyond - lo);
  }
  return faces;
}

/// The planes for each block that get `planes` done soonest. There are `tiles` in a plane and room
/// for `resident` blocks at once, and a run takes as long as `warm_up` more planes. Each tile also
/// has work for about `other_runs` runs.
int best_run(std::int64_t planes, std::int64_t tiles, std::int64_t resident, int warm_up,
             int other_runs) {
  constexpr int waves_tried = 8;
  const auto fewest_runs = divide_up<std::int64_t>(planes, longest_fused_run);
  const std::int64_t fewest_waves = divide_up((fewest_runs + other_runs) * tiles, resident);
  std::int64_t best = 0;
  std::int64_t least = INT64_MAX;
  for (std::int64_t waves = fewest_waves; waves < fewest_waves + waves_tried; ++waves) {
    const std::int64_t runs = waves * resident / tiles - other_runs;
    const std::int64_t run = divide_up(planes, std::max(runs, fewest_runs));
    const std::int64_t time = waves * (run + warm_up);
    if (time < least) std::tie(best, least) = std::tie(run, time);
  }
  return static_cast<int>(best);
}

}  // namespace

FusedPlan plan_fused(const Piece& piece, const StepForm& form, const FusedSizes& sizes, int steps,
                     int multiprocessors) {
  FusedPlan plan;
  plan.steps = steps;
  const Located& state = piece.arrays[form.state];
  for (int axis = 0; axis < 3; ++axis) {
    const int own = array_axis(form.axes, axis);
    if (own < 0) continue;
    FusedAxis& along = plan.axes[axis];
    along.lo = piece.geometry.box.lo[own];
    along.size = static_cast<int>(piece.geometry.box.extent(own));
    along.stride = axis == 2 ? 1 : static_cast<int>(piece.geometry.stride[own]);
    along.margin = along.overlap = steps * form.radius[axis];
    const auto faces = [&](AxisRules rules) {
      return faces_of(rules, along.lo, state.extent[own]);
    };
    const AxisRules rules = state.rules[own];
    const bool wraps = rules.low == Rule::periodic || rules.low == Rule::open;
    if (!wraps) along.edges = faces(rules);
    // The state's rules are applied at each step, so those of fetching are free for coefficients.
    along.loading =
        faces(form.stencil_coefficient >= 0 ? piece.arrays[form.stencil_coefficient].rules[own]
                                            : (wraps ? rules : AxisRules{}));
    along.wrapping = faces({Rule::periodic, Rule::periodic});
  }
  if (form.two_levels) {
    plan.old = piece.arrays.end()[-2].data;
    plan.before_last = piece.arrays.back().data;
  }

  auto& [planes, rows, columns] = plan.axes;
  const bool alike = planes.stride % sizes.width == 0 && rows.stride % sizes.width == 0;
  plan.phase = alike ? static_cast<int>(piece.start % sizes.width) : -1;
  const int before = std::max(plan.phase, 0);
  columns.overlap = round_up(columns.margin, sizes.width);
  columns.pace = sizes.tile_columns() - 2 * columns.overlap;
  if (form.stencil_coefficient >= 0) plan.read_beyond = std::max(form.radius[1], form.radius[2]);
  rows.pace = sizes.tile_rows() - 2 * rows.overlap;
  columns.origin = -before;

  // A block that meets a face is slower all the way, so the planes there get short runs.
  constexpr int margins_worth_a_run = 24;
  const auto at_end = [&](bool meets) {
    return meets && planes.size > margins_worth_a_run * planes.margin ? planes.margin : 0;
  };
  plan.ends[0] = at_end(planes.edges.beyond(-planes.margin, 0));
  plan.ends[1] = at_end(planes.edges.beyond(planes.size + planes.margin - 1, 1));
  const int between = planes.size - plan.ends[0] - plan.ends[1];
  const Index3 tiles{1, parts(rows.size, rows.pace), parts(before + columns.size, columns.pace)};
  planes.pace = best_run(between, tiles[1] * tiles[2], std::int64_t{multiprocessors} * sizes.blocks,
                         2 * planes.margin + 2, plan.end_runs());
  plan.grid = {{plan.end_runs() + parts(between, planes.pace), tiles[1], tiles[2]}, {1, 1, 1}};
  return plan;
}

}  // namespace spillway::detail::cuda
