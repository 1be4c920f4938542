#include "graph/backlog.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "graph/order.hpp"
#include "plan/cut.hpp"

namespace spillway::detail {
namespace {

constexpr std::size_t most_records = std::size_t{2} * plan::longest_pass;
constexpr std::size_t most_small_bytes = 64 * MiB;
constexpr std::size_t most_open_files = 16;

/// If `next` updates a copy whose original nobody else wants, makes it update the original.
bool spare_copy(const Record& copy, Record& next, std::uint64_t read_later) {
  if (copy.kind != Record::Kind::copy || copy.uses[0].guest || next.landing) return false;
  const std::shared_ptr<Version>& original = copy.uses[0].input;
  const std::shared_ptr<Version>& copied = copy.uses[1].output;
  const auto update = std::ranges::find(next.uses, copied, &Record::Use::input);
  if (original->held || original->walk == read_later || original->pending_saves > 0 ||
      update == next.uses.end() || !update->output) {
    return false;
  }
  update->input = original;
  original->walk = read_later;
  return true;
}

}  // namespace

void Backlog::append(Record record) {
  small_bytes_ += record.small_bytes();
  open_files_ += record.sink.to_commit ? 1 : 0;
  records_.push_back(std::move(record));
}

bool Backlog::full() const {
  return records_.size() >= most_records || small_bytes_ >= most_small_bytes ||
         open_files_ >= most_open_files;
}

void Backlog::prune() {
  const std::uint64_t read_later = ++walks_;
  bool dropped = false;
  for (std::size_t i = records_.size(); i-- > 0;) {
    Record& record = records_[i];
    const bool seen = !record.sink.file.expired() || record.sink.chunks ||
                      ((record.kind != Record::Kind::save || record.sink.hyperslab) &&
                       !record.outcome.expired()) ||
                      std::ranges::any_of(record.uses, [&](const Record::Use& use) {
                        return use.output && (use.output->held || use.output->walk == read_later);
                      });
    if (!seen || (i + 1 < records_.size() && spare_copy(record, records_[i + 1], read_later))) {
      record = {};
      dropped = true;
    }
    for (const Record::Use& use : record.uses) {
      if (use.input) use.input->walk = read_later;
    }
  }
  if (!dropped) return;
  std::erase_if(records_, [](const Record& record) { return record.uses.empty(); });
  recount();
}

void Backlog::group(const Outcome* wanted) {
  if (std::ranges::adjacent_find(records_, std::not_equal_to(), &Record::family) == records_.end())
    return;
  std::vector<Record> ordered;
  ordered.reserve(records_.size());
  for (const int j : order_by_family(records_, wanted)) ordered.push_back(std::move(records_[j]));
  records_ = std::move(ordered);
}

std::shared_ptr<Outcome> Backlog::save_to(const std::filesystem::path& path) {
  for (Record& record : records_) {
    if (!record.sink.to_commit || record.sink.to_commit->path().filename() != path.filename()) {
      continue;
    }
    std::shared_ptr<Outcome> outcome = record.outcome.lock();
    if (!outcome) record.outcome = outcome = std::make_shared<Outcome>();
    return outcome;
  }
  return nullptr;
}

void Backlog::pop(std::size_t count) {
  records_.erase(records_.begin(), records_.begin() + static_cast<std::ptrdiff_t>(count));
  recount();
}

void Backlog::recount() {
  small_bytes_ = open_files_ = 0;
  for (const Record& record : records_) {
    small_bytes_ += record.small_bytes();
    open_files_ += record.sink.to_commit ? 1 : 0;
  }
}

Backlog::Snapshot Backlog::snapshot() {
  Snapshot snapshot;
  const std::uint64_t numbered = ++walks_;
  std::unordered_map<const Family*, const plan::Partition*> partitions;
  const auto partition_of = [&](const Family& family) {
    const auto [known, added] = partitions.try_emplace(&family);
    if (added) {
      known->second = snapshot.chain.partitions
                          .emplace_back(std::make_shared<plan::Partition>(family.partition))
                          .get();
    }
    return known->second;
  };
  const auto number = [&](const std::shared_ptr<Version>& version) {
    if (!version) return plan::none;
    if (std::exchange(version->walk, numbered) != numbered) {
      version->number = static_cast<int>(snapshot.versions.size());
      snapshot.versions.push_back(version);
      snapshot.chain.versions.push_back({version->extent, version->cell_bytes, version->origin,
                                         version->held, partition_of(*version->family)});
    }
    return version->number;
  };
  snapshot.chain.launches.reserve(records_.size());
  for (const Record& record : records_) {
    plan::Launch launch{.name = record.call.name,
                        .partition = partition_of(*record.family),
                        .box = record.call.box.value_or(Box3{}),
                        .operands = {},
                        .workspace = record.call.workspace,
                        .small_bytes = record.small_bytes(),
                        .fills_edges = record.call.fills_edges,
                        .aligns_rows = record.call.aligns_rows,
                        .saves = record.kind == Record::Kind::save,
                        .sparse = record.points != nullptr,
                        .operations = record.call.operations,
                        .fusable = record.fusion != nullptr ? &record.fusion->agreed : nullptr,
                        .whole_axes = record.whole_axes,
                        .saves_later = record.sink.gathered};
    if (record.anchoring) {
      const auto cells = static_cast<double>(launch.box.volume());
      launch.box = plan::positions_of(record.anchoring->positions, launch.box);
      launch.extent = record.anchoring->extent;
      launch.operations *= cells / std::max(static_cast<double>(launch.box.volume()), 1.0);
    }
    launch.operands.reserve(record.uses.size());
    for (const Record::Use& use : record.operands()) {
      launch.operands.push_back(
          {number(use.input), number(use.output), use.stencil, use.guest.get()});
    }
    if (record.landing) {
      launch.landing_input = number(record.uses.back().input);
      launch.landing_output = number(record.uses.back().output);
    }
    snapshot.chain.launches.push_back(std::move(launch));
  }
  return snapshot;
}

}  // namespace spillway::detail
