#include "exec/window_memory.hpp"

#include <utility>

#include "plan/validate.hpp"

namespace spillway::detail {

WindowMemory::WindowMemory(const Job& job, const plan::Machine& machine, Residents& residents,
                           bool testing)
    : job_(&job), frame_(job.pass.storage.box(job.pass.partition(), job.territory)) {
  Tiers& tiers = residents.tiers();
  const plan::Pass& pass = job.pass;
  const auto window = plan::fit_window(pass, extents(frame_), machine);
  if (!window) {
    throw Error("internal error: a pass that fits the weakest rank does not fit this one");
  }
  window_ = *window;
  if (const auto hazard =
          testing ? plan::find_hazard(pass, window_, job.territory) : std::nullopt) {
    throw Error("internal error: " + *hazard);
  }

  std::vector<SlotSize> wanted = window_.slots;
  wanted.push_back({window_.extra_bytes, false});
  std::vector<std::shared_ptr<DeviceBuffer>> adopted(wanted.size());
  std::uint64_t missing = window_.bytes();
  for (std::size_t v = 0; v < pass.versions.size(); ++v) {
    Version& version = *job.versions[v];
    version.last_pass = job.number;
    if (pass.streamed) continue;
    if (auto buffer = version.home.buffer_storing(frame_)) {
      const int slot = pass.versions[v].slot;
      adopted[slot] = std::move(buffer);
      missing -= std::exchange(wanted[slot].bytes, 0);
    }
  }
  residents.make_room(missing);
  buffers_ = tiers.device_pool.take(wanted);
  for (std::size_t slot = 0; slot < wanted.size(); ++slot) {
    if (testing && buffers_[slot]) {
      tiers.device.fill(Queue::up, buffers_[slot]->memory.get(), wanted[slot].bytes, 0xFF);
      await(tiers.device, tiers.device.ticket(Queue::up));
    }
    if (adopted[slot]) buffers_[slot] = adopted[slot];
  }
}

Index3 WindowMemory::strides() const {
  return {frame_.extent(1) * frame_.extent(2), frame_.extent(2), 1};
}

bool WindowMemory::in_place(int v) const {
  const auto buffer = job_->versions[v]->home.buffer_storing(frame_);
  return buffer && buffer == buffers_[job_->pass.versions[v].slot];
}

std::byte* WindowMemory::address(int v, const Index3& position, std::int64_t below) const {
  const DeviceBuffer& buffer = *buffers_[job_->pass.versions[v].slot];
  const Dense layout{frame_, job_->versions[v]->cell_bytes};
  std::size_t offset = layout.offset(position);
  if (buffer.size.ring) {
    const std::int64_t lowest = std::max<std::int64_t>(position[0] - below - frame_.lo[0], 0);
    offset -= lowest * layout.pitches().plane / buffer.size.bytes * buffer.size.bytes;
  }
  return buffer.memory.get() + offset;
}

OnDevice WindowMemory::cells(int v, const Box3& box, const Index3& by) const {
  return {box, address(v, shift(box, by).lo), {frame_, job_->versions[v]->cell_bytes}};
}

std::span<std::byte> WindowMemory::planes_of(int v, const Box3& box) const {
  const Dense whole{planes(frame_, box.lo[0], box.hi[0]), job_->versions[v]->cell_bytes};
  return {address(v, whole.box.lo), whole.bytes()};
}

void WindowMemory::hand_over(Residents& residents) const {
  for (std::size_t v = 0; v < job_->versions.size(); ++v) {
    const plan::PassVersion& planned = job_->pass.versions[v];
    const std::shared_ptr<Version>& version = job_->versions[v];
    if (planned.kept && version->origin != plan::Origin::blank &&
        !version->share(job_->rank).box.empty()) {
      residents.admit(version, buffers_[planned.slot], frame_);
    }
  }
}

}  // namespace spillway::detail
