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
  strided_ = planes(frame_, frame_.lo[1], frame_.lo[1] + window_.rows, 1);
  if (const auto hazard =
          testing ? plan::find_hazard(pass, window_, job.territory) : std::nullopt) {
    throw Error("internal error: " + *hazard);
  }

  std::vector<SlotSize> wanted = window_.slots;
  wanted.push_back({window_.extra_bytes, false});
  std::vector<std::shared_ptr<DeviceBuffer>> adopted(wanted.size());
  std::uint64_t missing = window_.bytes();
  for (std::size_t v = 0; v < pass.versions.size() && !pass.streamed; ++v) {
    if (auto buffer = job.versions[v]->home.buffer_storing(frame_)) {
      const int slot = pass.versions[v].slot;
      adopted[slot] = std::move(buffer);
      missing -= std::exchange(wanted[slot].bytes, 0);
    }
  }
  pass.streamed ? residents.share_out(job, missing) : residents.make_room(missing);
  buffers_ = tiers.device_pool.take(wanted);
  for (std::size_t slot = 0; slot < wanted.size(); ++slot) {
    if (testing && buffers_[slot]) {
      tiers.device.fill(Queue::up, {.width = wanted[slot].bytes}, buffers_[slot]->memory.get(),
                        0xFF);
      await(tiers.device, tiers.device.ticket(Queue::up));
    }
    if (adopted[slot]) buffers_[slot] = adopted[slot];
  }
}

Index3 WindowMemory::strides() const {
  return {strided_.extent(1) * strided_.extent(2), strided_.extent(2), 1};
}

bool WindowMemory::in_place(int v) const {
  const auto buffer = job_->versions[v]->home.buffer_storing(frame_);
  return buffer && buffer == buffers_[job_->pass.versions[v].slot];
}

std::byte* WindowMemory::address(int v, const Index3& position, std::int64_t below) const {
  const DeviceBuffer& buffer = *buffers_[job_->pass.versions[v].slot];
  const Dense layout{strided_, job_->versions[v]->cell_bytes};
  std::size_t offset = layout.offset(position);
  if (buffer.size.ring) {
    const int axis = job_->pass.axis;
    Index3 lowest = frame_.lo;
    lowest[axis] = std::max(position[axis] - below, lowest[axis]);
    offset -= layout.offset(lowest) / buffer.size.bytes * buffer.size.bytes;
  }
  return buffer.memory.get() + offset;
}

OnDevice WindowMemory::cells(int v, const Box3& box, const Index3& by) const {
  return {box, address(v, shift(box, by).lo), {strided_, job_->versions[v]->cell_bytes}};
}

OnDevice WindowMemory::planes_of(int v, const Box3& box) const {
  const int axis = job_->pass.axis;
  return cells(v, planes(frame_, box.lo[axis], box.hi[axis], axis));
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
