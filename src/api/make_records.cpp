#include "api/make_records.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "spillway/access.hpp"

namespace spillway::detail {
namespace {

constexpr int max_workspace_margin = 1024;

class CallChecker {
 public:
  CallChecker(const Call& call, const CallRules& rules)
      : call_(&call), first_(call.arrays.front().array->version().get()) {
    if (rules.needs_gpu_code && !call.runs_on_gpu) {
      throw refuse(
          "was compiled without nvcc, so it cannot run on a GPU.\nCompile its file as "
          "CUDA (spillway_kernel_sources in CMake), or pass --device cpu.");
    }
    for (const Access& access : call.arrays) {
      if (access.array->engine() != call.arrays.front().array->engine())
        throw refuse("uses arrays of two runtimes");
      check_family(*access.array->version());
      check_aliases(access);
    }
    for (const auto& table : call.tables) {
      if (table.size() > max_table_bytes) {
        throw refuse("has a table of {}, past the limit of {}. Use an array.",
                     format_bytes(table.size()), format_bytes(max_table_bytes));
      }
    }
    check_sweep();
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
    const auto output =
        std::ranges::find_if(call_->arrays, [](auto& a) { return a.mode != Mode::read; });
    const Box3 box = call_->box.value_or(
        Box3{{}, output != call_->arrays.end() ? output->array->extent() : first_->extent});
    Index3 largest;
    for (const Access& access : call_->arrays) {
      const Index3 extent = access.array->extent();
      largest = larger(largest, extent);
      // Edge rules give a stencil cells beyond the array, if it has any at all.
      if (!access.stencil || Box3{{}, extent}.empty()) require_inside(box, extent);
    }
    require_inside(box, largest);
    return box.empty() ? Box3{} : box;
  }

 private:
  template <class... Parts>
  [[nodiscard]] UsageError refuse(fmt::format_string<const Parts&...> complaint,
                                  const Parts&... parts) const {
    return UsageError{fmt::format("\"{}\" {}", call_->name, fmt::format(complaint, parts...))};
  }

  [[nodiscard]] std::string shape(const Index3& extent) const {
    return describe(extent, first_->family->partition.axes());
  }

  void require_inside(const Box3& box, const Index3& extent) const {
    if (covers({{}, extent}, box)) return;
    std::string ranges;
    for (int axis = 0; axis < first_->family->partition.axes(); ++axis) {
      ranges += fmt::format("{}{}, {})", axis > 0 ? " x [" : "[", box.lo[axis], box.hi[axis]);
    }
    throw refuse("runs over {}, which is not inside its array of {} cells", ranges, shape(extent));
  }

  void check_family(const Version& version) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (std::abs(version.extent[axis] - first_->extent[axis]) <= max_stagger) continue;
      throw refuse("uses arrays of {} and {} cells, but extents may differ by at most {}",
                   shape(first_->extent), shape(version.extent), max_stagger);
    }
    if (version.family != first_->family) {
      throw refuse(
          "uses arrays that are split differently among the ranks. Give them the same "
          "Layout, or make one from the other with Array(other, shape).");
    }
  }

  /// Even on one rank, so that a program that runs there runs on any number.
  void check_sweep() const {
    const int axis = call_->swept_axis;
    if (axis == 0 || first_->family->wanted_ranks[axis] == 1) return;
    throw refuse(
        "sweeps along axis {}, which its arrays may split among ranks.\nMake them with the Layout "
        "{{.ranks = {}}}.",
        axis, axis == 1 ? "{0, 1}" : "{0, 0, 1}");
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
  const Version* first_;
};

}  // namespace

std::vector<Record> make_records(Call call, const CallRules& rules) {
  const Box3 box = CallChecker(call, rules).box();
  const std::vector<Access> arrays = std::move(call.arrays);
  std::vector<Record> records;
  Record launch;
  launch.call = std::move(call);
  launch.call.box = box;
  launch.checked = rules.checks_bounds && !launch.call.fills_edges;
  launch.uses.reserve(arrays.size());

  const bool may_spill =
      std::ranges::all_of(arrays, [](auto& a) { return a.array->version()->may_spill; });
  for (const Access& access : arrays) {
    const std::shared_ptr<Version>& old = access.array->version();
    Record::Use& use = launch.uses.emplace_back(Record::Use{old, nullptr, access.stencil});
    use.argument = access.argument;
    if (!access.constants.empty()) {
      auto& tables = launch.call.tables;
      if (tables.empty() || tables.back() != access.constants) tables.push_back(access.constants);
      use.constants = static_cast<int>(tables.size()) - 1;
    }
    if (access.mode == Mode::read) continue;
    use.output = old->successor();
    use.output->may_spill = may_spill;
    use.output->pending = true;
    if (rules.checks_bounds) use.output->label = fmt::format("written by \"{}\"", launch.call.name);
    if (access.mode == Mode::write && covers(box, {{}, old->extent})) {
      use.input = nullptr;
    } else if (old->pending_saves > 0 ||
               std::ranges::count(arrays, access.array, &Access::array) > 1) {
      // The old cells are still wanted, so the launch works in place on a copy.
      use.input = old->successor();
      records.push_back(make_reading(Record::Kind::copy, launch.call.name, old));
      records.back().uses.push_back({nullptr, use.input});
    }
  }
  for (std::size_t k = 0; k < arrays.size(); ++k) {
    if (arrays[k].mode == Mode::read) continue;
    *arrays[k].target = Handle(arrays[k].array->engine(), launch.uses[k].output);
  }
  records.push_back(std::move(launch));
  return records;
}

}  // namespace spillway::detail
