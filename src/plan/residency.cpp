#include "plan/residency.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <vector>

namespace spillway::detail::plan {
namespace {

using Part = Tenant::Part;

/// Pages that must go, go by at least one part in so many of the budget, to leave room for ghosts.
constexpr int least_eviction_part = 32;

std::uint64_t excess(std::uint64_t bytes, std::uint64_t limit) {
  return bytes - std::min(bytes, limit);
}

std::vector<Tenant*> oldest_first(std::span<Tenant> tenants) {
  std::vector<Tenant*> order;
  for (Tenant& tenant : tenants) {
    if (tenant.on_device > 0 && tenant.part != Part::lends) order.push_back(&tenant);
  }
  std::ranges::stable_sort(order, {}, &Tenant::last_pass);
  return order;
}

/// What leaves the device if `tenant` is asked for `bytes`.
std::uint64_t yield_of(const Tenant& tenant, std::uint64_t bytes, std::uint64_t page_bytes) {
  if (bytes == 0) return 0;
  return tenant.whole ? tenant.on_device : std::min(tenant.on_device, round_up(bytes, page_bytes));
}

}  // namespace

void evict(std::span<Tenant> tenants, std::uint64_t shortfall, const Machine& machine) {
  for (Tenant* tenant : oldest_first(tenants)) {
    if (shortfall == 0) break;
    const std::uint64_t freed = yield_of(
        *tenant, shortfall + machine.device_bytes / least_eviction_part, machine.page_bytes);
    tenant->on_device -= freed;
    shortfall = excess(shortfall, freed);
  }
}

std::uint64_t growth_of(std::span<const Tenant> tenants) {
  std::uint64_t written = 0;
  std::uint64_t freed = 0;
  for (const Tenant& tenant : tenants) {
    if (tenant.part == Part::writes) written += tenant.bytes;
    if (tenant.part == Part::ends && !tenant.whole) freed += tenant.bytes;
  }
  return excess(written, freed);
}

Residency::Need Residency::steady(const Need& now, std::span<const Tenant> tenants,
                                  std::uint64_t budget) {
  for (const Tenant& tenant : tenants) {
    // A version that has just fallen idle was counted, though none of these passes used it.
    if (recent_.empty() || is_idle(tenant.last_pass, recent_.back().pass) ||
        !is_idle(tenant.last_pass, now.pass)) {
      continue;
    }
    for (Need& need : recent_) need.pages = excess(need.pages, tenant.bytes);
  }
  recent_.push_back(now);
  while (is_idle(recent_.front().pass, now.pass)) recent_.pop_front();
  Need most = now;
  std::set<std::uint64_t> windows;
  for (const Need& need : recent_) {
    windows.insert(need.window);
    most.pages = std::max(most.pages, need.pages);
  }
  most.window = std::min(std::reduce(windows.begin(), windows.end()),
                         now.window + budget / other_windows_part);
  return most;
}

std::uint64_t Residency::share_out(std::span<Tenant> tenants, std::uint64_t pass,
                                   std::uint64_t window_bytes, std::uint64_t host_room,
                                   const Machine& machine) {
  if (machine.tile_planes) return machine.device_bytes;
  Need need{pass, window_bytes, growth_of(tenants)};
  std::uint64_t buffers = 0;
  std::uint64_t lasting = 0;  // Of those.
  std::uint64_t idle = 0;
  for (const Tenant& tenant : tenants) {
    if (is_idle(tenant.last_pass, pass)) {
      idle += tenant.on_device;
    } else if (tenant.whole) {
      buffers += tenant.on_device;
      if (tenant.part != Part::ends) lasting += tenant.on_device;
    } else if (tenant.part == Part::none ? tenant.on_device > 0 : tenant.part != Part::writes) {
      need.pages += tenant.bytes;  // What lies on the host alone claims nothing until it is used.
    }
  }
  need.pages += lasting;  // An array counts the same when it has gone from pages to a buffer.
  need = steady(need, tenants, machine.device_bytes);
  need.pages -= lasting;
  const std::uint64_t room = excess(machine.device_bytes, buffers + need.window);
  const auto give_way = [&](Tenant& tenant, std::uint64_t bytes) {
    const std::uint64_t freed = yield_of(tenant, bytes, machine.page_bytes);
    if (freed > host_room) return;
    host_room -= freed;
    tenant.on_device -= freed;
    if (is_idle(tenant.last_pass, pass)) idle -= freed;
  };
  for (Tenant* tenant : oldest_first(tenants)) {
    if (is_idle(tenant->last_pass, pass)) give_way(*tenant, excess(idle, excess(room, need.pages)));
  }

  const double share = std::min(1.0, static_cast<double>(excess(room, idle)) /
                                         std::max(static_cast<double>(need.pages), 1.0));
  for (Tenant& tenant : tenants) {
    if (is_idle(tenant.last_pass, pass) || tenant.whole || tenant.part == Part::ends) continue;
    const std::uint64_t pages = tenant.bytes / machine.page_bytes;
    const std::uint64_t quota =
        static_cast<std::uint64_t>(share * static_cast<double>(pages)) * machine.page_bytes;
    give_way(tenant, excess(tenant.on_device, quota));
    if (tenant.part == Part::writes || tenant.part == Part::rereads) {
      tenant.on_device = std::max(tenant.on_device, quota);
    }
  }
  return need.window;
}

}  // namespace spillway::detail::plan
