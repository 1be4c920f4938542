#include "plan/cut.hpp"

#include <algorithm>
#include <tuple>

#include "base/text.hpp"
#include "plan/cost.hpp"
#include "plan/fit.hpp"
#include "spillway/error.hpp"
#include "spillway/size.hpp"

namespace spillway::detail::plan {
namespace {

/// A pass in core on several ranks is seldom longer than this, since its rim grows with it.
constexpr int longest_with_rim = 64;

/// Work of up to so many launches streams rather than push out arrays that are still in use.
/// Short passes that took turns on the device would move whole arrays, with nothing overlapped.
constexpr int longest_yielding = 32;

/// Along axis 1, each plane of an array has a page or two that are partly read and partly written,
/// and so are there twice. That axis is used of choice only if a plane has so many pages.
constexpr int least_pages_in_plane = 8;

/// In core, a launch with workspace runs in tiles, which must have room for so many planes.
constexpr int least_workspace_planes = 8;

/// Work from files to files is streamed only if it is a short chain, and if the rim that streaming
/// adds is at most this part of the planes.
constexpr int longest_file_to_file = 64;
constexpr int planes_per_rim_plane = 4;

/// How many longer passes are tried after the best so far. Merit dips where many arrays are live,
/// as between the stages of a time step.
constexpr int streamed_lookahead = 48;
constexpr int in_core_lookahead = 8;

/// Lengths up to this are tried one by one: when looking for the longest pass that fits, and for
/// an even share that leaves few bytes live. So many trailing launches may join a pass.
constexpr int few_launches = 16;

/// The part of fetching its live bytes again that a pass is charged with.
constexpr double refetch_weight = 0.05;

/// How much slower one pass may be than two, or axis 0 than axis 1, and still be preferred.
constexpr double near_tie = 1.1;

struct Candidate {
  Pass pass;
  Cost cost;
};

class Cutter {
 public:
  Cutter(const PassBuilder& builder, int first, const Machine& machine)
      : builder_(&builder),
        first_(first),
        machine_(&machine),
        kinds_(*builder.chain().launches[first].partition, machine) {
    const std::vector<Launch>& launches = builder.chain().launches;
    while (first + ahead_ < std::ssize(launches) &&
           launches[first + ahead_].partition == launches[first].partition) {
      ++ahead_;
    }
  }

  [[nodiscard]] std::optional<Candidate> choose() const {
    const int horizon = in_core_horizon();
    // Fused steps are sooner planned, but may need more room.
    if (!machine_->tile_planes &&
        (fits_in_core(horizon, machine_) || fits_in_core(horizon, nullptr))) {
      if (auto through = file_to_file()) return through;
      if (auto whole = best(horizon, false)) return whole;
    }
    if (auto streamed = best_streamed()) return streamed;
    // With very few planes, a window is larger than the whole.
    return evaluate(1, false);
  }

  [[nodiscard]] const RankKinds& kinds() const { return kinds_; }

  /// Names the most demanding launch ahead, so that one larger budget is enough.
  [[nodiscard]] BudgetError refusal() const {
    std::uint64_t least = 0;
    Index3 plane;
    int worst = first_;
    for (int j = first_; j < std::ssize(builder_->chain().launches); ++j) {
      std::uint64_t needed = UINT64_MAX;
      Index3 its_plane;
      for (const auto& [streamed, axis] : {std::pair(true, 0), {false, 0}, {true, 1}}) {
        const std::optional<Pass> pass = builder_->build(j, 1, streamed, nullptr, axis);
        if (!pass) continue;
        const Index3 frame = pass->frame.largest(pass->partition());
        const std::int64_t tile = pass->needs_whole(axis) ? frame[axis] : 1;
        const std::uint64_t bytes = size_window(*pass, frame, tile, machine_->granularity).bytes();
        if (bytes < needed) its_plane = {frame[1 - axis], frame[2], 1};
        needed = std::min(needed, bytes);
      }
      if (needed > least) std::tie(least, plane, worst) = std::tie(needed, its_plane, j);
    }
    const Launch& launch = builder_->chain().launches[worst];
    const int axes = launch.partition->axes();
    const std::uint64_t unit = least > MiB ? MiB : KiB;
    return BudgetError{fmt::format(
        "\"{}\" needs at least {}{} of device memory for one window{}, but the budget "
        "is {}.\nRaise --device-memory or run on more ranks{}.",
        launch.name, divide_up(least, unit), unit == MiB ? " MiB" : " KiB",
        axes > 1 ? fmt::format(" (planes of {} cells)", detail::describe(plane, axes - 1)) : "",
        format_bytes(machine_->device_bytes),
        is_wide(launch) && launch.fills_edges && launch.whole_axes == 2
            ? ", or let it take tiles along any_axis"
            : "")};
  }

 private:
  [[nodiscard]] bool has_neighbours() const {
    return builder_->chain().launches[first_].partition->is_cut();
  }

  /// True if the ranks' shares are longer on axis 1 than on axis 0.
  [[nodiscard]] static bool is_wide(const Launch& launch) {
    const Index3 share = launch.partition->widest(launch.box.hi);
    return share[1] > share[0];
  }

  /// True if its tiles cut the rows of a guest with three axes, which the bus is slow on.
  [[nodiscard]] static bool is_narrow(const Pass& pass) {
    return std::ranges::any_of(
        pass.guests, [&](const GuestFrame& guest) { return own_axis(guest.map, pass.axis) == 2; });
  }

  /// True if axis 0 makes `pass` narrow, or ends it before a launch that needs whole lines.
  [[nodiscard]] bool is_hindered(const Pass& pass) const {
    return is_narrow(pass) || (pass.length < ahead_ &&
                               builder_->chain().launches[first_ + pass.length].needs_whole(0));
  }

  [[nodiscard]] std::optional<Candidate> best_streamed() const {
    const int most = std::min(ahead_, longest_pass);
    std::optional<Candidate> usual = best(most, true);
    const bool hindered = usual && is_hindered(usual->pass);
    if (usual && machine_->stream_axis != 1 && !hindered) {
      const Pass& pass = usual->pass;
      const std::size_t plane = pass.plane_cells(pass.partition().widest(pass.frame.extent)) *
                                std::ranges::max(pass.slots, {}, &Slot::cell_bytes).cell_bytes;
      if (machine_->stream_axis || machine_->tile_planes || !is_wide(pass.launch(0)) ||
          plane < least_pages_in_plane * machine_->page_bytes) {
        return usual;
      }
    }
    Cutter turned = *this;
    turned.axis_ = 1;
    std::optional<Candidate> across = turned.best(most, true);
    const bool turns =
        across && (!usual || machine_->stream_axis == 1 ||
                   (hindered &&
                    across->pass.length >= usual->pass.length + (is_narrow(usual->pass) ? 0 : 1)) ||
                   merit(*across) > near_tie * merit(*usual));
    return turns ? std::move(across) : std::move(usual);
  }

  /// Fused steps need more memory. Without it, or with only thin tiles, they run one by one.
  [[nodiscard]] std::optional<Candidate> evaluate(int count, bool streamed, int skipped = 0) const {
    const int first = first_ + skipped;
    std::optional<Pass> pass = builder_->build(first, count, streamed, machine_, axis_);
    if (!pass || pass->fused.empty()) return fitted(std::move(pass));
    const bool forced = pass->fused[0].fusable->forced;
    std::optional<Candidate> fused = fitted(std::move(pass));
    if (fused && (forced || !streamed)) return fused;
    std::optional<Candidate> plain =
        fitted(builder_->build(first, count, streamed, nullptr, axis_));
    const bool sooner = fused && (!plain || fused->cost.seconds <= plain->cost.seconds);
    return sooner ? std::move(fused) : std::move(plain);
  }

  [[nodiscard]] std::optional<Candidate> fitted(std::optional<Pass> pass) const {
    if (!pass) return std::nullopt;
    const auto window = kinds_.fit(*pass, pass->frame);
    if (!window) return std::nullopt;
    const Cost cost = estimate(*pass, window->tile, *machine_);
    return Candidate{std::move(*pass), cost};
  }

  /// A saved version keeps its slot to the end, so an in-core pass stops after a group of saves.
  [[nodiscard]] int in_core_horizon() const {
    const auto saves = [&](int j) { return builder_->chain().launches[first_ + j].saves; };
    const int most = std::min(ahead_, longest_pass / 2);
    int count = 1;
    while (count < most && (!saves(count - 1) || saves(count))) ++count;
    return count;
  }

  /// Looks as far ahead as it can: launches that fit one by one but not together would otherwise
  /// push each other's arrays out, with nothing overlapped.
  [[nodiscard]] bool fits_in_core(int horizon, const Machine* fusing) const {
    std::optional<Pass> pass;
    for (int count = has_neighbours() ? std::min(horizon, longest_with_rim) : horizon; !pass;
         count = (count + 1) / 2) {
      pass = builder_->build(first_, count, false, fusing);
    }
    Frame bare{.extent = pass->frame.extent,
               .halo = {},
               .padding = pass->frame.padding,
               .aligned = pass->frame.aligned};
    bare.halo.depth = bare.padding;
    return kinds_.has_room(*pass, bare, least_workspace_planes,
                           horizon <= longest_yielding ? pass->bystanding_bytes() : 0);
  }

  /// Work that leaves nothing on the device streams even if it fits, to overlap with its files.
  [[nodiscard]] std::optional<Candidate> file_to_file() const {
    if (ahead_ > longest_file_to_file || machine_->pass_launches) return std::nullopt;
    std::optional<Candidate> all = evaluate(ahead_, true);
    if (!all) return std::nullopt;
    bool files = false;
    for (int v = 0; v < std::ssize(all->pass.versions); ++v) {
      const PassVersion& version = all->pass.versions[v];
      const bool new_file =
          version.writer == none && all->pass.version(v).origin == Origin::new_file;
      if (version.writer == none ? !new_file : version.kept) return std::nullopt;
      files = files || new_file || version.saved;
    }
    const auto in_core = evaluate(ahead_, false);
    const Halo& halo = all->pass.frame.halo;
    const bool thin_rim = planes_per_rim_plane * (halo.depth.below[0] + halo.depth.above[0]) <=
                          all->pass.partition().widest(all->pass.frame.extent)[0];
    return files && (thin_rim || !in_core) ? all : std::nullopt;
  }

  [[nodiscard]] std::optional<Candidate> longest(int most, bool streamed) const {
    for (int count = most; count >= 1; count = count > few_launches ? count * 3 / 4 : count - 1) {
      if (auto candidate = evaluate(count, streamed)) return candidate;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Candidate> best(int most, bool streamed) const {
    if (machine_->pass_launches) return longest(std::min(most, *machine_->pass_launches), streamed);
    if (!has_neighbours() && !streamed)
      return longest(most, false);  // No rim, so longer is better.

    std::optional<Candidate> chosen;
    for (int count = 1; count <= most; ++count) {
      const int so_far = chosen ? chosen->pass.length : 0;
      if (count > so_far + (streamed ? streamed_lookahead : in_core_lookahead)) break;
      std::optional<Candidate> candidate = evaluate(count, streamed);
      if (candidate && (!chosen || better(*candidate, *chosen))) chosen = std::move(candidate);
    }
    if (chosen && streamed) return with_tail(evened_out(std::move(*chosen)));
    return chosen;
  }

  /// What a pass evicts, the next must fetch again; and a pass that only generates data looks
  /// perfect by itself. So the model's figure is charged for that, and a tie goes to the longer.
  [[nodiscard]] double merit(const Candidate& candidate) const {
    const bool last = candidate.pass.length == ahead_;
    const double refetch =
        last ? 0 : refetch_weight * candidate.cost.evicted_bytes / machine_->bus_rate;
    return candidate.cost.work / (candidate.cost.seconds + refetch);
  }

  [[nodiscard]] bool better(const Candidate& a, const Candidate& b) const {
    return merit(a) >= merit(b);
  }

  /// A short last pass would be bound by the bus, so passes share what is ahead evenly. Reductions
  /// and saves at the end are left to `with_tail`.
  [[nodiscard]] Candidate evened_out(Candidate chosen) const {
    const auto only_reads = [&](int j) {
      return std::ranges::all_of(builder_->chain().launches[first_ + j].operands,
                                 [](const Operand& operand) { return operand.output == none; });
    };
    int work = ahead_;
    while (work > std::max(chosen.pass.length, ahead_ - few_launches) && only_reads(work - 1))
      --work;
    const int fewer = work / chosen.pass.length;
    if (work % chosen.pass.length == 0) return chosen;
    std::optional<Candidate> even;
    for (const int passes : {fewer + 1, fewer}) {
      const int target = divide_up(work, passes);
      for (int count = target; count <= std::min({ahead_, longest_pass, target + few_launches});
           ++count) {
        std::optional<Candidate> candidate = evaluate(count, true);
        if (!candidate || (count < ahead_ && candidate->cost.live_bytes > chosen.cost.live_bytes)) {
          continue;
        }
        // A few more steps may fill the last group, which takes no longer for them.
        const std::vector<Launch>& groups = candidate->pass.fused;
        const bool full = groups.empty() || count % groups[0].fusable->sizes.steps == 0;
        if (!even || better(*candidate, *even)) even = std::move(candidate);
        if (full) break;
      }
    }
    return std::move(even).value_or(std::move(chosen));
  }

  /// Reductions and saves do little work for their traffic, so they never make a pass look better.
  /// But left for a pass of their own, they move everything again and hold their inputs on the
  /// host, so a near tie goes to one pass.
  [[nodiscard]] Candidate with_tail(Candidate chosen) const {
    const int left = ahead_ - chosen.pass.length;
    if (left == 0 || left > few_launches || ahead_ > longest_pass) return chosen;
    std::optional<Candidate> all = evaluate(ahead_, true);
    const std::optional<Candidate> tail = evaluate(left, true, chosen.pass.length);
    const bool sooner = all && (!tail || all->cost.seconds <=
                                             near_tie * (chosen.cost.seconds + tail->cost.seconds));
    return sooner ? std::move(*all) : std::move(chosen);
  }

  const PassBuilder* builder_;
  int first_;
  const Machine* machine_;
  RankKinds kinds_;
  int axis_ = 0;   ///< That its passes stream along.
  int ahead_ = 0;  ///< The launches from `first_` on that use its partition.
};

}  // namespace

Pass next_pass(const PassBuilder& builder, int first, const Machine& machine,
               const Frame& customary) {
  const Cutter cutter(builder, first, machine);
  std::optional<Candidate> chosen = cutter.choose();
  if (!chosen) throw cutter.refusal();
  Pass pass = std::move(chosen->pass);
  if (!pass.streamed) pass.storage.include(customary);
  if (!cutter.kinds().fit(pass, pass.storage)) pass.storage = pass.frame;
  return pass;
}

}  // namespace spillway::detail::plan
