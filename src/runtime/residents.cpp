#include "runtime/residents.hpp"

#include <algorithm>

#include "runtime/transfers.hpp"

namespace spillway::detail {

namespace {

bool has_left(const std::weak_ptr<Version>& known) {
  return known.expired() || !known.lock()->buffer;
}

}  // namespace

void Residents::admit(const std::shared_ptr<Version>& version, std::shared_ptr<DeviceBuffer> buffer,
                      const Box3& box) {
  std::erase_if(versions_, has_left);
  if (!version->buffer) versions_.push_back(version);
  version->buffer = std::move(buffer);
  version->buffer_box = box;
  version->store.reset();
}

void Residents::make_room(Lane& down, std::uint64_t bytes) {
  Resources& resources = down.resources();
  if (resources.device_pool.room() >= bytes) return;
  std::erase_if(versions_, has_left);
  std::ranges::stable_sort(versions_, {},
                           [](const auto& known) { return known.lock()->last_pass; });
  for (const auto& known : versions_) {
    Version& version = *known.lock();
    constexpr long pool_and_version = 2;  // NOLINT(google-runtime-int): the type of use_count.
    if (version.buffer.use_count() > pool_and_version) continue;
    const Dense share = version.share(resources.comm.rank());
    version.store = resources.make_store(share.bytes(), version.may_spill);
    transfer(down, in_buffer(version, share.box), *version.store, share);
    down.finish();
    version.buffer.reset();
    if (resources.device_pool.room() >= bytes) break;
  }
  std::erase_if(versions_, has_left);
}

}  // namespace spillway::detail
