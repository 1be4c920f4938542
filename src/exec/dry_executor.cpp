#include "exec/dry_executor.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "plan/cost.hpp"
#include "spillway/error.hpp"

namespace spillway::detail {
namespace {

/// Bytes of host memory that are pinned in a second.
constexpr double pinning_rate = 10e9;

/// What a run gets of the bus's measured rate. The planner counts on less, to be safe.
constexpr double expected_bus_share = 0.9;

std::uint64_t largest_share(const Version& version) {
  return Dense{{{}, version.family->partition.widest(version.extent)}, version.cell_bytes}.bytes();
}

}  // namespace

std::shared_ptr<SharedOutput> DryExecutor::create_output(const SharedOutput::Request& request) {
  return std::make_shared<SharedOutput>(*comm_, request);
}

void DryExecutor::load(const std::shared_ptr<Version>& version, const std::string& /*topic*/,
                       const std::function<void(const Home&)>& /*fill*/) {
  held_[version] = {.bytes = largest_share(*version)};
  forecast_.seconds += note_off_device(bytes_off_device());
}

void DryExecutor::require_live(std::string_view act) const {
  throw UsageError(fmt::format("a dry run cannot {}", act));
}

std::uint64_t DryExecutor::in_pages(std::uint64_t bytes) const {
  return round_up<std::uint64_t>(bytes, host_->page_bytes());
}

std::uint64_t DryExecutor::bytes_off_device() {
  std::erase_if(held_, [](const auto& entry) { return entry.first.expired(); });
  std::uint64_t bytes = 0;
  for (const auto& [version, held] : held_) {
    if (held.device_bytes == 0) bytes += in_pages(held.bytes);
  }
  return bytes;
}

double DryExecutor::note_off_device(std::uint64_t bytes) {
  const std::uint64_t on_host = std::min(bytes, host_->capacity());
  const std::uint64_t growth = on_host - std::min(on_host, forecast_.host_bytes);
  forecast_.host_bytes += growth;
  forecast_.scratch_bytes = std::max(forecast_.scratch_bytes, bytes - on_host);
  return info_->device == DeviceKind::cuda ? static_cast<double>(growth) / pinning_rate : 0;
}

std::uint64_t DryExecutor::make_room(const Job& job, std::uint64_t window_bytes) {
  for (const auto& version : job.versions) {
    if (const auto found = held_.find(version); found != held_.end()) {
      found->second.last_pass = job.number;
    }
  }
  std::vector<Held*> residents;
  std::uint64_t taken = window_bytes;
  for (auto& [version, held] : held_) {
    const bool in_window = !job.pass.streamed && held.last_pass == job.number;
    if (version.expired() || held.device_bytes == 0 || in_window) continue;
    residents.push_back(&held);
    taken += held.device_bytes;
  }
  std::ranges::sort(residents, {},
                    [](const Held* held) { return std::pair(held->last_pass, held->bytes); });
  std::uint64_t evicted = 0;
  for (Held* held : residents) {
    if (taken <= machine_->device_bytes) break;
    taken -= std::exchange(held->device_bytes, 0);
    evicted += held->bytes;
  }
  forecast_.device_bytes = std::max(forecast_.device_bytes, taken);
  return evicted;
}

void DryExecutor::place_results(const Job& job, const plan::Window& window) {
  for (int v = 0; v < std::ssize(job.versions); ++v) {
    const plan::PassVersion& planned = job.pass.versions[v];
    const bool stays_as_it_was =
        planned.writer == plan::none &&
        (job.pass.streamed || job.pass.version(v).origin == plan::Origin::blank);
    if (!planned.kept || stays_as_it_was) continue;
    held_[job.versions[v]] = {largest_share(*job.versions[v]),
                              job.pass.streamed ? 0 : window.slots[planned.slot].bytes, job.number};
  }
}

void DryExecutor::execute(const Job& job, const Progress& /*progress*/) {
  const plan::Pass& pass = job.pass;
  const plan::Window window =
      plan::fit_window(pass, pass.storage.largest(pass.partition()), *machine_)
          .value_or(plan::Window{1, {pass.slots.size(), SlotSize{}}});
  const std::uint64_t held_before = bytes_off_device();
  const std::uint64_t evicted = make_room(job, window.bytes());
  const std::uint64_t held_now = bytes_off_device();

  std::uint64_t on_device = 0;  // Of the pass's inputs,
  std::uint64_t fetched = 0;    // and of the others,
  std::uint64_t dying = 0;      // some of which give their pages to the outputs as they go up.
  std::uint64_t outputs = 0;
  for (int v = 0; v < std::ssize(job.versions); ++v) {
    const plan::PassVersion& planned = pass.versions[v];
    const std::uint64_t bytes = largest_share(*job.versions[v]);
    if (planned.writer != plan::none && planned.kept && pass.streamed) outputs += in_pages(bytes);
    const auto found = held_.find(job.versions[v]);
    if (found == held_.end()) continue;
    (found->second.device_bytes > 0 ? on_device : fetched) += bytes;
    if (found->second.device_bytes == 0 && !planned.kept) dying += in_pages(bytes);
  }

  const plan::Volumes bytes = plan::volumes(pass);
  const bool ghosts_on_host = pass.streamed || info_->transport != "nccl";
  const double parcels = ghosts_on_host ? bytes.ghosts : 0;
  const double pinning = note_off_device(held_now + outputs - std::min(outputs, dying) +
                                         static_cast<std::uint64_t>(2 * parcels));
  // Outside a streamed pass, nothing hides these copies.
  const auto up_first = static_cast<double>(pass.streamed ? 0 : fetched);
  const auto down_first = static_cast<double>(evicted);
  const auto spilled = static_cast<double>(std::max(held_now, host_->capacity()) -
                                           std::max(held_before, host_->capacity()));

  plan::Machine expected = *machine_;
  expected.free_files = true;
  expected.bus_rate *= expected_bus_share / plan::sustained_bus_share;
  expected.host_bytes -= std::min(expected.host_bytes, held_now - std::min(held_now, fetched));
  // Pages are pinned when they are first needed, while the device computes.
  forecast_.seconds += std::max(pinning, plan::estimate(pass, window.tile, expected).seconds +
                                             (up_first + down_first) / expected.bus_rate +
                                             spilled / expected.disk_rate);
  forecast_.passes += 1;
  forecast_.fused_steps += pass.fused_steps();
  forecast_.fused_groups += static_cast<double>(pass.fused.size());
  forecast_.streamed_passes += pass.streamed ? 1 : 0;
  forecast_.bytes_to_device +=
      bytes.up + (pass.streamed ? -static_cast<double>(on_device) : up_first + parcels);
  forecast_.bytes_from_device += bytes.down + down_first + (pass.streamed ? 0 : parcels);
  forecast_.bytes_to_other_ranks += bytes.ghosts;
  forecast_.bytes_of_files += bytes.files;
  if (const std::int64_t cells = Box3{{}, pass.frame.extent}.volume(); cells > most_cells_) {
    most_cells_ = cells;
    forecast_.partition = describe(pass.partition(), pass.frame.extent);
  }
  place_results(job, window);
}

}  // namespace spillway::detail
