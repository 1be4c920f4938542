#include "api/check_call.hpp"

#include <algorithm>
#include <cmath>

#include "api/engine.hpp"
#include "base/text.hpp"
#include "spillway/access.hpp"

namespace spillway::detail {
namespace {

const Access* first_plain(const Call& call) {
  const auto found = std::ranges::find_if(call.arrays, [](auto& access) { return !access.map; });
  return found != call.arrays.end() ? &*found : nullptr;
}

constexpr int max_workspace_margin = 1024;

/// Edge rules are applied one face at a time. So a mapping may go past a face by so many times the
/// array's extent, or else by so many cells.
constexpr std::int64_t most_periods_beyond = 64;
constexpr std::int64_t least_beyond = 1024;

class CallChecker {
 public:
  explicit CallChecker(const Call& call) : call_(&call), plain_(first_plain(call)) {
    if (call.arrays.front().array->engine()->executor().runs_on_gpu() && !call.runs_on_gpu) {
      throw refuse(
          "was compiled without nvcc, so it cannot run on a GPU.\nCompile its file as "
          "CUDA (spillway_kernel_sources in CMake), or pass --device cpu.");
    }
    for (const Access& access : call.arrays) {
      if (access.array->engine() != call.arrays.front().array->engine())
        throw refuse("uses arrays of two runtimes");
      if (!access.map) check_family(*access.array->version());
      check_aliases(access);
    }
    for (const auto& table : call.tables) {
      if (table.size() > max_table_bytes) {
        throw refuse("has a table of {}, past the limit of {}. Use an array.",
                     format_bytes(table.size()), format_bytes(max_table_bytes));
      }
    }
    if (!std::isfinite(call.operations) || call.operations < 0) {
      throw refuse("gives a count of operations that is negative or not finite");
    }
    const WorkspaceSize& workspace = call.workspace;
    if (call.words > max_table_bytes || workspace.margin < 0 ||
        workspace.margin > max_workspace_margin || workspace.per_cell > MiB ||
        workspace.fixed > max_array_bytes) {
      throw refuse(
          "is past a limit: 2^24 accumulators, and a workspace of 1 MiB a cell with a "
          "margin of 0 to 1024");
    }
  }

  [[nodiscard]] Box3 box() const {
    const auto output = std::ranges::find_if(
        call_->arrays, [](auto& access) { return access.mode != Mode::read && !access.map; });
    const Box3 box = call_->box ? *call_->box
                                : Box3{{},
                                       output != call_->arrays.end() ? output->array->extent()
                                                                     : natural_extent(*call_)};
    if (plain_ == nullptr) require_possible(box);
    Index3 largest;
    for (const Access& access : call_->arrays) {
      if (access.map) continue;
      largest = larger(largest, access.array->extent());
      if (needs_its_cells(access)) require_inside(box, access.array->extent());
    }
    if (plain_ != nullptr) require_inside(box, largest);
    for (const Access& access : call_->arrays) check_mapping(access, box);
    return box;
  }

 private:
  template <class... Parts>
  [[nodiscard]] UsageError refuse(fmt::format_string<const Parts&...> complaint,
                                  const Parts&... parts) const {
    return UsageError{fmt::format("\"{}\" {}", call_->name, fmt::format(complaint, parts...))};
  }

  [[nodiscard]] std::string shape(const Index3& extent) const {
    return describe(extent, call_->axes);
  }

  [[nodiscard]] static std::string ranges(const Box3& box, int axes) {
    std::string text;
    for (int axis = 0; axis < axes; ++axis) {
      text += fmt::format("{}{}, {})", axis > 0 ? " x [" : "[", box.lo[axis], box.hi[axis]);
    }
    return text;
  }

  /// Edge rules give a stencil cells beyond the array, if it has any at all.
  [[nodiscard]] static bool needs_its_cells(const Access& access) {
    return !access.stencil || Box3{{}, access.array->extent()}.empty();
  }

  void require_inside(const Box3& box, const Index3& extent) const {
    if (covers({{}, extent}, box)) return;
    throw refuse("runs over {}, which is not inside its array of {} cells",
                 ranges(box, call_->axes), shape(extent));
  }

  void require_possible(const Box3& box) const {
    if (covers({{}, box.hi}, box) &&
        (box.empty() || array_bytes({box.hi[0], box.hi[1], box.hi[2]}, 1)))
      return;
    throw refuse("runs over {}, but positions start at 0, and there are at most 2^50",
                 ranges(box, call_->axes));
  }

  void check_mapping(const Access& access, const Box3& box) const {
    if (!access.map || box.empty()) return;
    const Version& version = *access.array->version();
    Box3 cells = plan::image_of(*access.map, box);
    for (int axis = 0; axis < 3; ++axis) {
      if ((*access.map)[axis].from == plan::none) cells = planes(cells, 0, 1, axis);
    }
    if (covers({{}, version.extent}, cells)) return;
    if (needs_its_cells(access)) {
      const bool could_have_reach =
          access.mode == Mode::read && !access.stencil && version.axes() == call_->axes;
      throw refuse(
          "runs over {}, which it maps to {} of its array {}, but that has {} cells{}",
          ranges(box, call_->axes), ranges(cells, version.axes()), access.argument,
          describe(version.extent, version.axes()),
          could_have_reach ? ".\nTo read beyond the faces, add a reach and an edge rule." : "");
    }
    for (int axis = 0; axis < 3; ++axis) {
      const std::int64_t beyond = std::max(-cells.lo[axis], cells.hi[axis] - version.extent[axis]);
      if (beyond <= std::max(most_periods_beyond * version.extent[axis], least_beyond)) continue;
      throw refuse(
          "reads its array {} of {} cells at {}, which is over {} times its extent beyond a face",
          access.argument, shape(version.extent), ranges(cells, call_->axes), most_periods_beyond);
    }
  }

  void check_family(const Version& version) const {
    const Version& first = *plain_->array->version();
    for (int axis = 0; axis < 3; ++axis) {
      if (std::abs(version.extent[axis] - first.extent[axis]) <= max_stagger) continue;
      throw refuse(
          "uses arrays of {} and {} cells, but extents may differ by at most {}.\nSay how their "
          "cells are related, with at, every or repeated.",
          shape(first.extent), shape(version.extent), max_stagger);
    }
    if (version.family != first.family) {
      throw refuse(
          "uses arrays that are split differently among the ranks. Give them the same Layout, "
          "make one from the other with Array(other, shape), or use copy(array, layout).");
    }
  }

  void check_aliases(const Access& access) const {
    for (const Access* other = call_->arrays.data(); other != &access; ++other) {
      if (other->array != access.array) continue;
      if (other->mode != Mode::read && access.mode != Mode::read) {
        throw refuse("writes one array twice");
      }
      if (!call_->fills_edges || !other->stencil || !access.stencil) continue;
      if (other->stencil.value_or(Stencil{}).rules != access.stencil->rules ||
          other->constants != access.constants) {
        throw refuse("reads one array with two kinds of edges, and a tile can hold only one");
      }
    }
  }

  const Call* call_;
  const Access* plain_;  ///< The first that has no mapping, or null.
};

}  // namespace

Box3 checked_box(const Call& call) { return CallChecker(call).box(); }

Index3 natural_extent(const Call& call) {
  if (const Access* plain = first_plain(call)) return plain->array->extent();
  Index3 extent{1, 1, 1};
  for (int axis = 0; axis < call.axes; ++axis) {
    const auto own_axis = [axis](const Access& access) {
      return plan::own_axis(access.map.value_or(IndexMap{}), axis);
    };
    const auto access = std::ranges::find_if_not(
        call.arrays, [&](const Access& each) { return own_axis(each) == plan::none; });
    if (access == call.arrays.end()) {
      throw UsageError(fmt::format("\"{}\" has no array that follows its axis {}. Give it a shape.",
                                   call.name, axis));
    }
    const int own = own_axis(*access);
    const auto [from, times, over, plus] = access->map.value_or(IndexMap{})[own];
    extent[axis] = divide_up<std::int64_t>(
        std::max<std::int64_t>(access->array->extent()[own] * over - plus, 0), times);
  }
  return extent;
}

}  // namespace spillway::detail
