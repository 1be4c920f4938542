#include "runtime/balancer.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "plan/fit.hpp"
#include "runtime/redistribute.hpp"

namespace spillway::detail {
namespace {

/// A shorter time tells little of a rank's speed.
constexpr double least_seconds = 0.25;

/// Measurements add up for this long. After that, a change in speed is no longer diluted.
constexpr double most_seconds = 10;

/// A smaller difference may be noise, the more so the shorter it was seen.
double least_gain(double seconds) { return 0.04 + 0.05 / std::max(seconds, least_seconds); }

/// What ghosts, tables and rounding leave of a budget for the cells themselves, roughly.
constexpr double usable_share = 0.85;

/// The device memory for each cell that the launches from `first` on would take in core.
double bytes_in_core(const plan::PassBuilder& builder, int first) {
  std::optional<plan::Pass> pass;
  auto count = static_cast<int>(std::min<std::size_t>(builder.chain().launches.size() - first, 32));
  for (; !pass; count = (count + 1) / 2) pass = builder.build(first, count, false);
  double bytes = 0;
  for (const plan::Slot& slot : pass->slots) bytes += static_cast<double>(slot.cell_bytes);
  return bytes;
}

/// How well the launches ahead fit the devices one by one: in tiles of 4 planes, of 1, or not at
/// all.
int planes_that_fit(const plan::PassBuilder& builder, int first, const plan::Machine& machine) {
  const std::vector<plan::Launch>& launches = builder.chain().launches;
  const plan::Fleet fleet(*launches[first].partition, machine);
  int planes = 4;
  for (int j = first; j < std::min<std::int64_t>(std::ssize(launches), first + 64); ++j) {
    if (launches[j].partition != launches[first].partition) continue;
    const auto fits = [&](bool streamed) {
      const std::optional<plan::Pass> pass = builder.build(j, 1, streamed);
      return pass && fleet.has_room(*pass, pass->frame, planes);
    };
    while (planes > 0 && !fits(true) && !fits(false)) planes /= 4;
  }
  return planes;
}

std::vector<std::shared_ptr<Version>> stored_in(const Family& family) {
  std::vector<std::shared_ptr<Version>> versions;
  for (const auto& known : family.stored) {
    if (auto version = known.lock()) versions.push_back(std::move(version));
  }
  return versions;
}

}  // namespace

Balancer::Balancer(Resources& resources)
    : resources_(&resources),
      active_(resources.comm.size() > 1 && !resources.options.weights),
      weights_(std::max(resources.comm.size(), resources.dry_ranks), 1) {
  if (const auto& given = resources.options.weights) {
    for (std::size_t rank = 0; rank < weights_.size(); ++rank)
      weights_[rank] = (*given)[rank % given->size()];
  }
}

plan::Partition Balancer::first_partition(int axes, const Index3& extent,
                                          const std::array<int, 3>& fixed) const {
  return {axes, extent, static_cast<int>(weights_.size()), fixed,
          active_ ? std::span<const double>() : weights_};
}

void Balancer::before_pass(Family& family, const plan::PassBuilder& builder, int first) {
  const std::uint64_t passes = family.passes;
  if (!active_ || family.partition.ranks() == 1) return;
  if (!std::has_single_bit(passes) && passes % 256 != 0 && passes > 16) return;
  const std::vector<std::uint64_t>& budgets = resources_->weakest.budgets;
  const bool alike = budgets.empty() && std::ranges::count(weights_, 1.0) == std::ssize(weights_);
  if (passes == 0 && alike) return;

  const Index3& extent = family.extents.front();
  // One light pass between heavy ones must not undo the boxes that keep those in core.
  const double ahead = bytes_in_core(builder, first);
  const double bytes = std::max(ahead, std::exchange(family.cell_bytes, ahead));
  Hash hash;
  hash.add(describe(extent, 3)).add(static_cast<Word>(bytes)).add(stored_in(family).size());
  resources_->comm.together({hash.value(), [&] {
                               return plan::describe_launches(builder.chain(), first) +
                                      concat("hold ", stored_in(family).size(), " arrays");
                             }});
  // A new family starts from the speeds that others have shown.
  const double seconds = passes == 0 ? most_seconds : learn_speeds(family);
  if (seconds < least_seconds && (budgets.empty() || passes > 1)) return;

  std::vector<plan::Ability> ranks;
  for (const double speed : weights_) {
    const std::uint64_t budget =
        budgets.empty() ? resources_->weakest.device_bytes : budgets[ranks.size()];
    ranks.push_back({speed, usable_share * static_cast<double>(budget) / bytes});
  }
  auto better = plan::better_partition(family.partition, extent, family.wanted_ranks, ranks,
                                       least_gain(seconds));
  if (!better) return;
  // A faster rank may get wider planes than its window has room for.
  const int planes_now = planes_that_fit(builder, first, resources_->weakest);
  std::swap(family.partition, *better);
  const int planes_then = planes_that_fit(builder, first, resources_->weakest);
  std::swap(family.partition, *better);
  if (planes_then >= planes_now && all_have_room(family, *better))
    move_cells(family, std::move(*better));
}

double Balancer::learn_speeds(Family& family) {
  const std::vector<double> seconds = resources_->comm.gather_values(family.busy_seconds);
  const double longest = std::ranges::max(seconds);
  if (longest < least_seconds) return longest;
  if (longest > most_seconds) family.busy_seconds = 0;
  std::vector<double> speeds(seconds.size());
  for (int rank = 0; rank < std::ssize(seconds); ++rank) {
    const auto cells =
        static_cast<double>(family.partition.share(rank, family.extents.front()).volume());
    if (seconds[rank] > 0) speeds[rank] = cells / seconds[rank];
  }
  // A rank with few cells or none is mostly overhead, and must not be starved for it.
  const double fastest = std::max(std::ranges::max(speeds), 1.0);
  for (std::size_t rank = 0; rank < speeds.size(); ++rank) {
    if (speeds[rank] > 0) weights_[rank] = std::max(speeds[rank] / fastest, 0.01);
  }
  return longest;
}

/// Cells move through host memory. Balancing is not worth pushing them out to scratch.
bool Balancer::all_have_room(const Family& from, const plan::Partition& to) const {
  const int rank = resources_->comm.rank();
  std::uint64_t growth = 0;
  std::uint64_t largest = 0;
  for (const auto& version : stored_in(from)) {
    const std::size_t after =
        round_up(Dense{to.share(rank, version->extent), version->cell_bytes}.bytes(),
                 resources_->host.page_bytes());
    const std::size_t before = version->store ? version->store->size() : 0;
    growth += after - std::min(after, before);
    largest = std::max(largest, std::min(after, before));
  }
  std::array<Word, 1> short_of_room{growth + largest > resources_->host.room() ? 1U : 0U};
  resources_->comm.combine(short_of_room, Combine::max);
  return short_of_room[0] == 0;
}

void Balancer::move_cells(Family& family, plan::Partition to) {
  Resources& resources = *resources_;
  const int rank = resources.comm.rank();
  const int ranks = resources.comm.size();
  const auto later = std::make_shared<Family>(Family{std::move(to), family.wanted_ranks});
  for (const auto& version : stored_in(family)) {
    Version moved{later, version->extent, version->cell_bytes, version->may_spill};
    resources.comm.together("make room to balance", [&] {
      moved.store = resources.make_store(moved.share(rank).bytes(), moved.may_spill);
      moved.store->reserve(0, moved.store->size());
    });
    redistribute(resources, Holder(resources, *version), shares_of(*version, ranks),
                 Holder(resources, moved), shares_of(moved, ranks), version->cell_bytes);
    version->store = std::move(moved.store);
    version->buffer.reset();
  }
  family.partition = later->partition;
  family.busy_seconds = 0;
  resources.log.info("resized the ranks' boxes: " +
                     describe(family.partition, family.extents.front()));
}

void Balancer::after_pass(const Job& job) {
  if (!active_) return;
  Family& family = *job.versions[0]->family;
  ++family.passes;
  family.busy_seconds += resources_->device->take_busy_seconds();
  for (std::size_t v = 0; v < job.versions.size(); ++v) {
    if (job.pass.versions[v].kept && job.versions[v]->origin == plan::Origin::stored)
      family.enrol(job.versions[v]);
  }
}

}  // namespace spillway::detail
