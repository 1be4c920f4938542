#pragma once

#include <memory>
#include <span>
#include <vector>

#include "exec/job.hpp"
#include "exec/residents.hpp"
#include "plan/window.hpp"

namespace spillway::detail {

/// The device memory of one pass on this rank, and the address of every cell in it.
class WindowMemory {
 public:
  /// Chooses the window and takes its buffers, after `residents` have made room.
  /// In core, an input that already lies in the pass's frame is used where it is.
  /// With `testing`, it replays the plan for hazards and poisons the buffers. `job` must outlive
  /// it.
  WindowMemory(const Job& job, const plan::Machine& machine, Residents& residents, bool testing);

  [[nodiscard]] const plan::Window& window() const { return window_; }
  [[nodiscard]] Index3 strides(int v) const;

  /// How many cells of the slot of `v` come before `cell`, were it no ring.
  [[nodiscard]] std::int64_t cells_before(int v, const Index3& cell) const {
    return static_cast<std::int64_t>(Dense{frame_of(v).strided, 1}.offset(cell));
  }

  /// The buffer for tables, accumulators and workspace.
  [[nodiscard]] std::byte* extra() const {
    return buffers_.back() ? buffers_.back()->memory.get() : nullptr;
  }

  /// True if this rank's share of input `v` needs no upload.
  [[nodiscard]] bool in_place(int v) const;

  /// The address of `cell` of version `v`. The strides hold from `below` planes before it on.
  [[nodiscard]] std::byte* address(int v, const Index3& cell, std::int64_t below = 0) const;

  /// The cells `box` of version `v`, in the copy that stands at `box + by`.
  [[nodiscard]] OnDevice cells(int v, const Box3& box, const Index3& by = {}) const;

  /// The whole planes of the frame that `box` lies in.
  [[nodiscard]] OnDevice planes_of(int v, const Box3& box) const;

  /// After an in-core pass, leaves each version that is still wanted in its buffer.
  void hand_over(Residents& residents) const;

 private:
  struct Frame {
    Box3 box;
    Box3 strided;  ///< Has the same corner, and the slots' strides.
  };

  [[nodiscard]] const Frame& frame_of(int v) const {
    return frames_[job_->pass.versions[v].guest + 1];
  }

  /// The buffer of input `v`, if the pass can work in it.
  [[nodiscard]] std::shared_ptr<DeviceBuffer> usable_buffer(int v) const;

  const Job* job_;
  std::vector<Frame> frames_;  ///< The family's, and then the guests'.
  plan::Window window_;
  std::vector<std::shared_ptr<DeviceBuffer>> buffers_;  ///< By slot, then the extra one.
};

}  // namespace spillway::detail
