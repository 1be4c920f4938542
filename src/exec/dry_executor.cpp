#include "exec/dry_executor.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "exec/chunked_files.hpp"
#include "plan/cost.hpp"
#include "spillway/error.hpp"

namespace spillway::detail {
namespace {

/// Bytes of host memory that are pinned in a second.
constexpr double pinning_rate = 10e9;

/// What a run gets of the bus's measured rate. The planner counts on less, to be safe.
constexpr double expected_bus_share = 0.9;

std::uint64_t off_device(const plan::Tenant& tenant) {
  return tenant.whole ? 0 : tenant.bytes - tenant.on_device;
}

}  // namespace

std::shared_ptr<SharedOutput> DryExecutor::create_output(const SharedOutput::Request& request) {
  return std::make_shared<SharedOutput>(*comm_, request);
}

void DryExecutor::load(const std::shared_ptr<Version>& version, const std::string& /*topic*/,
                       const std::function<void(const Home&)>& /*fill*/) {
  make_host_room(share_bytes(*version));
  house(version, 0);
  forecast_.seconds += note_off_device(bytes_off_device());
}

void DryExecutor::require_live(std::string_view act) const {
  throw UsageError(fmt::format("a dry run cannot {}", act));
}

plan::Tenant DryExecutor::tenant_of(const std::shared_ptr<Version>& version) const {
  const auto found = held_.find(version);
  return found != held_.end() ? found->second : plan::Tenant{};
}

std::uint64_t DryExecutor::share_bytes(const Version& version) const {
  return Dense{{{}, version.family->partition.widest(version.extent)}, version.cell_bytes}.bytes();
}

std::uint64_t DryExecutor::device_room() const {
  std::uint64_t room = machine().device_bytes;
  for (const auto& [version, held] : held_) room -= std::min(room, held.on_device);
  return room;
}

std::uint64_t DryExecutor::host_room() const {
  return host_->capacity() - std::min(host_->capacity(), bytes_off_device());
}

std::uint64_t DryExecutor::bytes_off_device() const {
  std::uint64_t bytes = 0;
  for (const auto& [version, held] : held_) bytes += version.expired() ? 0 : off_device(held);
  return bytes;
}

void DryExecutor::settle(const std::shared_ptr<Version>& version, std::uint64_t on_device) {
  const auto room = static_cast<double>(host_room());
  plan::Tenant& held = held_[version];
  const double leaving = static_cast<double>(held.whole ? share_bytes(*version) : held.on_device) -
                         static_cast<double>(on_device);
  (leaving > 0 ? traffic_.down : traffic_.up) += std::abs(leaving);
  traffic_.alone += std::abs(leaving);
  traffic_.spilled += std::max(leaving - room, 0.0);
  held = {held.bytes, on_device};
}

void DryExecutor::house(const std::shared_ptr<Version>& version, std::uint64_t on_device) {
  const std::uint64_t bytes = share_bytes(*version);
  held_[version] = {round_up<std::uint64_t>(bytes, machine().page_bytes), on_device};
  if (!version->home.in_file()) return;
  forecast_.bytes_of_files += static_cast<double>(bytes);
  traffic_.up += static_cast<double>(std::min(on_device, bytes));
}

double DryExecutor::note_off_device(std::uint64_t bytes) {
  const std::uint64_t on_host = std::min(bytes, host_->capacity());
  const std::uint64_t growth = on_host - std::min(on_host, forecast_.host_bytes);
  forecast_.host_bytes += growth;
  forecast_.scratch_bytes = std::max(forecast_.scratch_bytes, bytes - on_host);
  return info_->device == DeviceKind::cuda ? static_cast<double>(growth) / pinning_rate : 0;
}

void DryExecutor::take_window(const Job& job, const plan::Window& window) {
  std::uint64_t missing = window.bytes();
  if (job.pass.streamed) {
    share_out(job, missing);
  } else {
    for (const auto& version : job.versions) {
      if (!tenant_of(version).whole) continue;
      held_[version].part = plan::Tenant::Part::lends;
      missing -= std::min(missing, held_[version].on_device);
    }
    make_room(missing);
  }
  // Outputs take over the pages of dead inputs as those go up.
  std::uint64_t freed = 0;
  std::uint64_t written = 0;
  for (int v = 0; v < std::ssize(job.versions) && job.pass.streamed; ++v) {
    const plan::Tenant held = tenant_of(job.versions[v]);
    if (job.pass.versions[v].writer != plan::none) written += held.on_device;
    if (job.pass.versions[v].frees_pages() && !held.whole) freed += held.on_device;
  }
  std::uint64_t taken = missing;
  for (const auto& [version, held] : held_) taken += held.on_device;
  forecast_.device_bytes = std::max(
      forecast_.device_bytes, std::min(taken - std::min(freed, written), machine().device_bytes));
}

void DryExecutor::add_transfers(const Job& job) {
  const plan::Pass& pass = job.pass;
  const plan::Volumes volumes = plan::volumes(pass);
  for (int v = 0; v < std::ssize(job.versions); ++v) {
    const plan::Tenant held = tenant_of(job.versions[v]);
    const double share = pass.versions[v].guest == plan::none
                             ? static_cast<double>(share_bytes(*job.versions[v]))
                             : pass.bytes_of(v) * pass.cells_with({});
    const double away = share * static_cast<double>(off_device(held)) /
                        std::max(static_cast<double>(held.bytes), 1.0);
    if (pass.versions[v].writer != plan::none) {
      traffic_.down += away;
    } else if (held.bytes > 0) {
      traffic_.up += pass.streamed ? volumes.rim * away : away;
      if (!pass.streamed) traffic_.alone += away;
    } else if (job.versions[v]->home.in_file()) {
      traffic_.up += volumes.rim * share;
      forecast_.bytes_of_files += volumes.rim * share;
    }
  }
  traffic_.down += volumes.saved;
  forecast_.bytes_of_files += volumes.saved;
  forecast_.bytes_to_other_ranks += volumes.ghosts;
}

void DryExecutor::place_results(const Job& job, const plan::Window& window) {
  for (int v = 0; v < std::ssize(job.versions) && !job.pass.streamed; ++v) {
    const plan::PassVersion& planned = job.pass.versions[v];
    const std::shared_ptr<Version>& version = job.versions[v];
    if (!planned.kept || version->origin == plan::Origin::blank || !job.pass.holds_whole(v))
      continue;
    if (!tenant_of(version).whole) note(version);
    held_[version] = {round_up<std::uint64_t>(share_bytes(*version), machine().page_bytes),
                      window.slots[planned.slot].bytes, true};
  }
}

void DryExecutor::execute(const Job& job, const Progress& /*progress*/) {
  const plan::Pass& pass = job.pass;
  const plan::Window window =
      plan::fit_window(pass, pass.storage.largest(pass.partition()), machine())
          .value_or(plan::Window{1, {pass.slots.size(), SlotSize{}}});
  std::erase_if(held_, [](const auto& entry) { return entry.first.expired(); });
  traffic_ = {};
  take_window(job, window);
  add_transfers(job);

  // Along axis 1, each plane has a page at its start and one at the window that cannot be freed
  // yet.
  const std::uint64_t half_read =
      pass.axis == 1 ? 2 * machine().page_bytes * pass.partition().widest(pass.frame.extent)[0] : 0;
  std::uint64_t inputs = 0;  // Off the device,
  std::uint64_t dying = 0;   // some of which give their pages to the outputs as they go up.
  std::uint64_t outputs = 0;
  for (int v = 0; v < std::ssize(job.versions); ++v) {
    const std::uint64_t bytes = off_device(tenant_of(job.versions[v]));
    (pass.versions[v].writer == plan::none ? inputs : outputs) += bytes;
    if (pass.versions[v].frees_pages()) dying += bytes - std::min(bytes, half_read);
  }
  const std::uint64_t held = bytes_off_device();
  const bool ghosts_on_host = pass.streamed || info_->transport != "nccl";
  const double parcels = ghosts_on_host ? plan::volumes(pass).ghosts : 0;
  const std::uint64_t chunks = ChunkedFiles::expected_bytes(job, *host_, info_->threads);
  const double pinning = note_off_device(held - std::min(outputs, dying) + chunks +
                                         static_cast<std::uint64_t>(2 * parcels));

  plan::Machine expected = machine();
  expected.free_files = true;
  expected.bus_rate *= expected_bus_share / plan::sustained_bus_share;
  expected.host_bytes -= std::min(expected.host_bytes, held - inputs - outputs);
  // Pages are pinned when they are first needed, while the device computes.
  forecast_.seconds += std::max(pinning, plan::estimate(pass, window.tile, expected).seconds +
                                             traffic_.alone / expected.bus_rate +
                                             traffic_.spilled / expected.disk_rate);
  forecast_.passes += 1;
  forecast_.fused_steps += pass.fused_steps();
  forecast_.fused_groups += static_cast<double>(pass.fused.size());
  forecast_.streamed_passes += pass.streamed ? 1 : 0;
  forecast_.bytes_to_device += traffic_.up + (pass.streamed ? 0 : parcels);
  forecast_.bytes_from_device += traffic_.down + (pass.streamed ? 0 : parcels);
  if (const std::int64_t cells = Box3{{}, pass.frame.extent}.volume(); cells > most_cells_) {
    most_cells_ = cells;
    forecast_.partition = describe(pass.partition(), pass.frame.extent);
  }
  place_results(job, window);
  for (const Record& record : job.records) {
    if (!record.landing) continue;
    held_.erase(record.uses.back().input);
    house(record.uses.back().output, 0);
  }
}

}  // namespace spillway::detail
