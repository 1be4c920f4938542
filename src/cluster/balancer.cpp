#include "cluster/balancer.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "exec/redistribute.hpp"
#include "plan/fit.hpp"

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

/// The launches ahead that tell how much memory a cell needs.
constexpr std::size_t launches_weighed = 32;

/// Speeds are compared before each of the first passes, then at powers of two and at this interval.
constexpr std::uint64_t early_passes = 16;
constexpr std::uint64_t longest_interval = 256;

/// The least weight, against 1 for the fastest rank.
constexpr double least_weight = 0.01;

/// The device memory for each cell that the launches from `first` on would take in core.
double bytes_in_core(const plan::PassBuilder& builder, int first) {
  std::optional<plan::Pass> pass;
  auto count = static_cast<int>(
      std::min<std::size_t>(builder.chain().launches.size() - first, launches_weighed));
  for (; !pass; count = (count + 1) / 2) pass = builder.build(first, count, false);
  double bytes = 0;
  for (const plan::Slot& slot : pass->slots) {
    if (slot.guest == plan::none) bytes += static_cast<double>(slot.cell_bytes);
  }
  return std::max(bytes, 1.0);
}

std::vector<std::shared_ptr<Version>> stored_in(const Family& family) {
  std::vector<std::shared_ptr<Version>> versions;
  for (const auto& known : family.stored) {
    if (auto version = known.lock()) versions.push_back(std::move(version));
  }
  return versions;
}

}  // namespace

Balancer::Balancer(int ranks, const Options& options, const plan::Machine& machine,
                   Communicator& comm, Tiers& tiers, const Log& log)
    : machine_(&machine),
      comm_(&comm),
      tiers_(&tiers),
      log_(&log),
      active_(comm.size() > 1 && !options.weights),
      stand_in_(options.stand_in.value_or(StandIn::off)),
      weights_(ranks, 1) {
  if (const auto& given = options.weights) {
    for (std::size_t rank = 0; rank < weights_.size(); ++rank)
      weights_[rank] = (*given)[rank % given->size()];
  }
}

plan::Partition Balancer::first_partition(int axes, const Index3& extent,
                                          const std::array<int, 3>& fixed) const {
  return {axes,
          extent,
          static_cast<int>(weights_.size()),
          fixed,
          active_ ? std::span<const double>() : weights_,
          stand_in_};
}

bool Balancer::before_pass(Family& family, const plan::PassBuilder& builder, int first) {
  const std::uint64_t passes = family.passes;
  if (!active_ || family.partition.ranks() == 1) return false;
  if (!std::has_single_bit(passes) && passes % longest_interval != 0 && passes > early_passes)
    return false;
  const std::vector<std::uint64_t>& budgets = machine_->budgets;
  const bool alike = budgets.empty() && std::ranges::count(weights_, 1.0) == std::ssize(weights_);
  if (passes == 0 && alike) return false;

  const Index3& extent = family.extents.front();
  // One light pass between heavy ones must not undo the boxes that keep those in core.
  const double ahead = bytes_in_core(builder, first);
  const double bytes = std::max(ahead, std::exchange(family.cell_bytes, ahead));
  Hash hash;
  hash.add(describe(extent, 3)).add(static_cast<Word>(bytes)).add(stored_in(family).size());
  comm_->together({hash.value(), [&] {
                     return plan::describe_launches(builder.chain(), first) +
                            fmt::format("hold {} arrays", stored_in(family).size());
                   }});
  // A new family starts from the speeds that others have shown.
  const double seconds = passes == 0 ? most_seconds : learn_speeds(family);
  if (seconds < least_seconds && (budgets.empty() || passes > 1)) return false;

  std::vector<plan::Ability> ranks;
  for (const double speed : weights_) {
    const std::uint64_t budget = budgets.empty() ? machine_->device_bytes : budgets[ranks.size()];
    ranks.push_back({speed, usable_share * static_cast<double>(budget) / bytes});
  }
  auto better = plan::better_partition(family.partition, extent, family.fixed_ranks(), ranks,
                                       least_gain(seconds));
  if (!better) return false;
  // A faster rank may get wider planes than its window has room for.
  const plan::Chain then = plan::repartitioned(builder.chain(), first, *better);
  if (plan::fit_ahead(plan::PassBuilder(then), first, *machine_) <
          plan::fit_ahead(builder, first, *machine_) ||
      !all_have_room(family, *better)) {
    return false;
  }
  move_cells(family, *better);
  return true;
}

double Balancer::learn_speeds(Family& family) {
  const std::vector<double> seconds = comm_->gather_values(family.busy_seconds);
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
    if (speeds[rank] > 0) weights_[rank] = std::max(speeds[rank] / fastest, least_weight);
  }
  return longest;
}

/// Cells move through host memory. Balancing is not worth pushing them out to scratch.
bool Balancer::all_have_room(const Family& from, const plan::Partition& to) const {
  const int rank = comm_->rank();
  std::uint64_t growth = 0;
  std::uint64_t largest = 0;
  for (const auto& version : stored_in(from)) {
    const std::size_t after =
        round_up(Dense{to.share(rank, version->extent), version->cell_bytes}.bytes(),
                 tiers_->host.page_bytes());
    const std::size_t stored = version->home.stored_bytes();
    const std::size_t before = stored - std::min(stored, version->home.device_bytes());
    growth += after - std::min(after, before);
    largest = std::max(largest, std::min(after, before));
  }
  return !comm_->any(growth + largest > tiers_->host.room());
}

void Balancer::move_cells(Family& family, const plan::Partition& to) {
  for (const auto& version : stored_in(family)) {
    move_shares(*comm_, *tiers_, *version,
                shares_of(family.partition, version->extent, comm_->size()), to);
  }
  family.partition = to;
  family.busy_seconds = 0;
  log_->info("resized the ranks' boxes: " + describe(family.partition, family.extents.front()));
}

void Balancer::after_pass(const Job& job) {
  if (!active_) return;
  Family& family = job.family();
  ++family.passes;
  family.busy_seconds += tiers_->device.take_busy_seconds();
}

}  // namespace spillway::detail
