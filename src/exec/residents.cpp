#include "exec/residents.hpp"

#include <algorithm>

namespace spillway::detail {
namespace {

bool has_left(const std::weak_ptr<Version>& known) {
  return known.expired() || !known.lock()->home.on_device();
}

}  // namespace

void Residents::admit(const std::shared_ptr<Version>& version, std::shared_ptr<DeviceBuffer> buffer,
                      const Box3& box) {
  std::erase_if(versions_, has_left);
  if (!version->home.on_device()) versions_.push_back(version);
  version->home = Home(std::move(buffer), {box, version->cell_bytes});
}

void Residents::make_room(std::uint64_t bytes) {
  if (tiers_->device_pool.room() >= bytes) return;
  std::erase_if(versions_, has_left);
  std::ranges::stable_sort(versions_, {},
                           [](const auto& known) { return known.lock()->last_pass; });
  for (const auto& known : versions_) {
    Version& version = *known.lock();
    if (version.home.lent()) continue;
    const Dense share = version.share(rank_);
    Home on_host(*tiers_, share, version.may_spill);
    Lane down(*tiers_, Toward::far);
    on_host.download(down, version.home.cells(share.box));
    down.finish();
    version.home = std::move(on_host);
    if (tiers_->device_pool.room() >= bytes) break;
  }
  std::erase_if(versions_, has_left);
}

}  // namespace spillway::detail
