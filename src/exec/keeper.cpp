#include "exec/keeper.hpp"

#include <algorithm>

namespace spillway::detail {
namespace {

using Part = plan::Tenant::Part;

/// Copies of files leave one part in so many of the host's budget, for ghosts and pages in flight.
constexpr int spare_host_part = 8;

/// A pass in core takes an array onto the device some time before its origin says so.
bool is_in_file(const Version& version) {
  return (version.origin == plan::Origin::file || version.origin == plan::Origin::new_file) &&
         !version.home.on_device();
}

/// For input `v` of a streamed pass.
Part part_in(const Job& job, int v) {
  const plan::PassVersion& planned = job.pass.versions[v];
  const Version& version = *job.versions[v];
  if (!planned.kept)
    return !is_in_file(version) && planned.frees_pages() ? Part::ends : Part::reads;
  if (planned.guest != plan::none &&
      (!planned.alone || !covers(job.pass.guests[planned.guest].span, {{}, version.extent}))) {
    return Part::reads;
  }
  return planned.read_later || version.passes > 1 ? Part::rereads : Part::reads;
}

}  // namespace

void Keeper::note(const std::shared_ptr<Version>& version) {
  std::erase_if(versions_,
                [&](const auto& known) { return known.expired() || known.lock() == version; });
  versions_.push_back(version);
}

Keeper::Census Keeper::take_census() {
  Census census;
  for (const auto& known : versions_) {
    std::shared_ptr<Version> version = known.lock();
    plan::Tenant tenant = version ? tenant_of(version) : plan::Tenant{};
    if (tenant.bytes == 0) continue;
    tenant.last_pass = version->last_pass;
    census.tenants.push_back(tenant);
    census.versions.push_back(std::move(version));
  }
  return census;
}

Keeper::Census Keeper::take_census(const Job& job) {
  Census census = take_census();
  for (int v = 0; v < std::ssize(job.versions); ++v) {
    if (job.pass.versions[v].writer != plan::none) {
      if (job.pass.versions[v].kept) add_newcomer(census, job, v);
    } else if (const auto found = std::ranges::find(census.versions, job.versions[v]);
               found != census.versions.end()) {
      census.tenants[found - census.versions.begin()].part = part_in(job, v);
    }
  }
  return census;
}

void Keeper::add_newcomer(Census& census, const Job& job, int v) const {
  census.versions.push_back(job.versions[v]);
  census.tenants.push_back(
      {.bytes = round_up<std::uint64_t>(share_bytes(*job.versions[v]), machine_->page_bytes),
       .last_pass = job.number,
       .part = Part::writes});
}

std::uint64_t Keeper::host_need(const Census& census, std::uint64_t window_bytes) const {
  const std::uint64_t room = machine_->tile_planes ? 0 : device_room();
  const std::uint64_t need = plan::growth_of(census.tenants) + std::min(room, window_bytes);
  return need - std::min(need, room) + machine_->host_bytes / spare_host_part;
}

void Keeper::make_room(std::uint64_t bytes) {
  if (device_room() >= bytes) return;
  make_host_room(bytes + machine_->host_bytes / spare_host_part);
  Census census = take_census();
  plan::evict(census.tenants, bytes - std::min(bytes, device_room()), *machine_);
  for (std::size_t i = 0; i < census.versions.size(); ++i) {
    if (census.tenants[i].on_device < tenant_of(census.versions[i]).on_device) {
      make_host_room(census.tenants[i].whole ? census.tenants[i].bytes : 0);
      if (tenant_of(census.versions[i]).bytes == 0) continue;
      settle(census.versions[i], census.tenants[i].on_device);
    }
  }
}

void Keeper::make_host_room(std::uint64_t bytes) {
  for (const auto& version : take_census().versions) {
    if (is_in_file(*version) && host_room() < bytes) drop_copy(version);
  }
}

void Keeper::share_out(const Job& job, std::uint64_t window_bytes) {
  for (int v = 0; v < std::ssize(job.versions); ++v) {
    const plan::PassVersion& planned = job.pass.versions[v];
    if (planned.kept || planned.writer == plan::none) note(job.versions[v]);
  }
  make_host_room(host_need(take_census(job), window_bytes));
  Census census = take_census(job);
  for (int v = 0; v < std::ssize(job.versions); ++v) {
    if (!is_in_file(*job.versions[v]) || part_in(job, v) != Part::rereads ||
        tenant_of(job.versions[v]).bytes > 0) {
      continue;
    }
    Census more = census;
    add_newcomer(more, job, v);
    if (host_need(more, window_bytes) <= host_room()) census = std::move(more);
  }

  const std::vector<plan::Tenant> before = census.tenants;
  const std::uint64_t free =
      residency_.share_out(census.tenants, job.number, window_bytes, host_room(), *machine_);
  keep_free(free);
  for (std::size_t i = 0; i < before.size(); ++i) {
    const std::uint64_t on_device = census.tenants[i].on_device;
    if (on_device < before[i].on_device) settle(census.versions[i], on_device);
  }
  make_room(window_bytes);
  for (std::size_t i = 0; i < before.size(); ++i) {
    const std::uint64_t on_device = census.tenants[i].on_device;
    if (before[i].part == Part::writes) {
      house(census.versions[i], on_device);
    } else if (on_device > before[i].on_device && tenant_of(census.versions[i]).bytes > 0) {
      settle(census.versions[i], on_device);
    }
  }
  keep_free(free - window_bytes);
}

}  // namespace spillway::detail
