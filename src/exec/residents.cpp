#include "exec/residents.hpp"

#include "memory/copier.hpp"

namespace spillway::detail {

void Residents::admit(const std::shared_ptr<Version>& version, std::shared_ptr<DeviceBuffer> buffer,
                      const Box3& box) {
  if (!version->home.on_device()) note(version);
  version->home = Home(std::move(buffer), {box, version->cell_bytes});
}

plan::Tenant Residents::tenant_of(const std::shared_ptr<Version>& version) const {
  const Home& home = version->home;
  const std::uint64_t bytes = home.on_device() ? share_bytes(*version) : home.stored_bytes();
  return {.bytes = round_up<std::uint64_t>(bytes, machine().page_bytes),
          .on_device = home.device_bytes(),
          .whole = home.on_device(),
          .part = home.lent() ? plan::Tenant::Part::lends : plan::Tenant::Part::none};
}

void Residents::copy(const Home& from, const Home& to, const Dense& cells) const {
  Lane up(*tiers_, Toward::near);
  Lane down(*tiers_, Toward::far);
  Copier copier(up, down);
  copier.add(from, to, cells);
  copier.finish();
}

void Residents::settle(const std::shared_ptr<Version>& version, std::uint64_t on_device) {
  if (!version->home.on_device()) return version->home.settle(on_device);
  Home on_host(*tiers_, version->share(rank_), version->may_spill);
  copy(version->home, on_host, version->share(rank_));
  version->home = std::move(on_host);
}

void Residents::house(const std::shared_ptr<Version>& version, std::uint64_t on_device) {
  const Dense share = version->share(rank_);
  Home store(*tiers_, share, version->may_spill, on_device);
  if (!version->home.in_file()) {
    version->home = std::move(store);
    return;
  }
  const Spanning span(tiers_->device.recorder(), SpanKind::file, "read", share.bytes());
  version->home.expect_copy(share.box);
  copy(version->home, store, share);
  version->home.keep_copy(std::move(store));
}

}  // namespace spillway::detail
