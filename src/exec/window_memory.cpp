#include "exec/window_memory.hpp"

#include <utility>

#include "plan/validate.hpp"

namespace spillway::detail {

WindowMemory::WindowMemory(const Job& job, const plan::Machine& machine, Residents& residents,
                           bool testing)
    : job_(&job) {
  Tiers& tiers = residents.tiers();
  const plan::Pass& pass = job.pass;
  const auto window =
      plan::fit_window(pass, extents(pass.stored(plan::none, job.territory)), machine);
  if (!window) {
    throw Error("internal error: a pass that fits the weakest rank does not fit this one");
  }
  window_ = *window;
  frames_.resize(pass.guests.size() + 1);
  for (int guest = plan::none; guest < std::ssize(pass.guests); ++guest) {
    Frame& frame = frames_[guest + 1];
    frame.strided = frame.box = pass.stored(guest, job.territory);
    const int axis =
        guest == plan::none ? pass.axis : plan::own_axis(pass.guests[guest].map, pass.axis);
    if (!pass.streamed || axis <= 0) continue;
    frame.strided =
        planes(frame.box, -plan::endless, frame.box.lo[axis] + window_.rows[guest + 1], axis);
  }
  if (const auto hazard =
          testing ? plan::find_hazard(pass, window_, job.territory) : std::nullopt) {
    throw Error("internal error: " + *hazard);
  }

  std::vector<SlotSize> wanted = window_.slots;
  wanted.push_back({.bytes = window_.lent_bytes, .lent = true});
  wanted.push_back({window_.extra_bytes, false});
  std::vector<std::shared_ptr<DeviceBuffer>> adopted(wanted.size());
  std::uint64_t missing = window_.bytes();
  std::uint64_t spare = machine.device_bytes - missing;
  for (int v = 0; v < std::ssize(pass.versions) && !pass.streamed; ++v) {
    const plan::PassVersion& planned = pass.versions[v];
    const Home& home = job.versions[v]->home;
    const std::size_t bytes = wanted[planned.slot].bytes;
    const std::size_t excess = home.device_bytes() - std::min(home.device_bytes(), bytes);
    if (excess > spare) continue;
    // A guest with a frame to itself is read where it lies, if that has room for its ghosts.
    if (planned.guest != plan::none && pass.guests[planned.guest].versions == 1 && planned.alone) {
      Frame& frame = frames_[planned.guest + 1];
      const std::optional<Box3> stored = home.buffer_box();
      if (stored && covers(*stored, frame.box)) frame = {*stored, *stored};
    }
    if (auto buffer = usable_buffer(v)) {
      adopted[planned.slot] = std::move(buffer);
      missing -= std::exchange(wanted[planned.slot].bytes, 0);
      spare -= excess;
    }
  }
  pass.streamed ? residents.share_out(job, missing) : residents.make_room(missing);
  buffers_ = tiers.device_pool.take(wanted);
  for (std::size_t slot = 0; slot < wanted.size(); ++slot) {
    if (testing && buffers_[slot] && !wanted[slot].lent) {
      tiers.device.fill(Queue::up, {.width = wanted[slot].bytes}, buffers_[slot]->memory.get(),
                        0xFF);
      await(tiers.device, tiers.device.ticket(Queue::up));
    }
    if (adopted[slot]) buffers_[slot] = adopted[slot];
  }
}

std::shared_ptr<DeviceBuffer> WindowMemory::usable_buffer(int v) const {
  const plan::PassVersion& planned = job_->pass.versions[v];
  if (planned.guest != plan::none && !planned.alone) return nullptr;
  return job_->versions[v]->home.buffer_storing(frame_of(v).box);
}

Index3 WindowMemory::strides(int v) const {
  const Box3& strided = frame_of(v).strided;
  return {strided.extent(1) * strided.extent(2), strided.extent(2), 1};
}

bool WindowMemory::in_place(int v) const {
  const auto buffer = usable_buffer(v);
  return buffer && buffer == buffers_[job_->pass.versions[v].slot];
}

std::byte* WindowMemory::address(int v, const Index3& cell, std::int64_t below) const {
  const DeviceBuffer* buffer = buffers_[job_->pass.versions[v].slot].get();
  const Frame& frame = frame_of(v);
  if (buffer == nullptr || frame.box.empty()) return nullptr;  // Only constants are read there.
  const Dense layout{frame.strided, job_->versions[v]->cell_bytes};
  std::size_t offset = layout.offset(cell);
  if (buffer->size.ring) {
    const int axis = job_->pass.streamed_axis(v);
    Index3 lowest = frame.box.lo;
    lowest[axis] = std::max(cell[axis] - below, lowest[axis]);
    offset -= layout.offset(lowest) / buffer->size.bytes * buffer->size.bytes;
  }
  return buffer->memory.get() + static_cast<std::ptrdiff_t>(offset);
}

OnDevice WindowMemory::cells(int v, const Box3& box, const Index3& by) const {
  return {box, address(v, shift(box, by).lo), {frame_of(v).strided, job_->versions[v]->cell_bytes}};
}

OnDevice WindowMemory::planes_of(int v, const Box3& box) const {
  const int axis = std::max(job_->pass.streamed_axis(v), 0);
  return cells(v, planes(frame_of(v).box, box.lo[axis], box.hi[axis], axis));
}

void WindowMemory::hand_over(Residents& residents) const {
  for (int v = 0; v < std::ssize(job_->versions); ++v) {
    const plan::PassVersion& planned = job_->pass.versions[v];
    const std::shared_ptr<Version>& version = job_->versions[v];
    // A guest's own family has more use for the frame that it is in.
    if (planned.guest != plan::none && version->home.on_device()) continue;
    if (planned.kept && version->origin != plan::Origin::blank && job_->pass.holds_whole(v) &&
        !version->share(job_->rank).box.empty()) {
      residents.admit(version, buffers_[planned.slot], frame_of(v).box);
    }
  }
}

}  // namespace spillway::detail
