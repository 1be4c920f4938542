#include "plan/validate.hpp"

#include <algorithm>
#include <limits>

#include "base/text.hpp"

namespace spillway::detail::plan {
namespace {

constexpr std::int64_t no_plane = std::numeric_limits<std::int64_t>::min() / 2;

/// Planes are written in ascending order, so two marks say which planes of a version are intact.
class Replay {
 public:
  Replay(const Pass& pass, const Window& window, const Box3& territory)
      : pass_(&pass),
        window_(&window),
        territory_(territory),
        tiles_(pass, territory, window.tile),
        written_(pass.versions.size(), no_plane),
        overwritten_(pass.versions.size(), no_plane),
        tenants_(pass.slots.size()) {
    for (const bool inputs : {true, false}) {
      for (int v = 0; v < std::ssize(pass.versions); ++v) {
        if ((pass.versions[v].writer == none) == inputs) {
          tenants_[pass.versions[v].slot].push_back(v);
        }
      }
    }
  }

  std::optional<std::string> run(bool eager_uploads) {
    const std::int64_t ahead = eager_uploads ? upload_after_compute - 1 : 0;
    const std::int64_t behind =
        std::min<std::int64_t>(compute_after_download - 1, upload_after_download - 1 - ahead);
    for (std::int64_t t = -ahead; t < tiles_.count() + behind && !hazard_; ++t) {
      upload(t + ahead);
      compute(t);
      download(t - behind);
    }
    return hazard_;
  }

 private:
  void upload(std::int64_t t) {
    for (int v = 0; v < std::ssize(pass_->versions); ++v) {
      const PassVersion& version = pass_->versions[v];
      if (version.writer == none) write(v, tiles_.cells(v, pass_->needed(v, territory_), t));
    }
  }

  void compute(std::int64_t t) {
    for (int j = 0; j < pass_->size(); ++j) {
      const PassLaunch& launch = pass_->launches[j];
      const Box3 part = tiles_.part(pass_->region(j, territory_), t, launch.lag);
      if (part.empty() || pass_->launch(j).saves) continue;
      // A launch's writes may come before its reads, except for the cell that it updates.
      for (const bool updates : {false, true}) {
        for (const PassOperand& operand : launch.operands) {
          if (operand.output == none || (operand.input != none) != updates) continue;
          const Box3 cells = cells_in(pass_->map_of(operand.output), part);
          if (updates) read(operand.input, cells, pass_->launch(j).name);
          write(operand.output, pass_->versions[operand.output].guest != none
                                    ? intersect(cells, pass_->needed(operand.output, territory_))
                                    : cells);
        }
      }
      for (const PassOperand& operand : launch.operands) {
        if (operand.output == none) {
          read(operand.input, cells_in(pass_->map_of(operand.input), grow(part, operand.reach)),
               pass_->launch(j).name);
        }
      }
    }
  }

  void download(std::int64_t t) {
    for (int v = 0; v < std::ssize(pass_->versions); ++v) {
      const PassVersion& version = pass_->versions[v];
      if (!version.saved && (!version.kept || version.writer == none)) continue;
      read(v, tiles_.cells(v, pass_->owned(v, territory_), t), "the download");
    }
  }

  /// One that is on the device whole is checked along its first axis.
  [[nodiscard]] int axis_of(int v) const { return std::max(pass_->streamed_axis(v), 0); }

  void write(int v, const Box3& box) {
    if (box.empty()) return;
    const int guest = pass_->versions[v].guest;
    const int axis = axis_of(v);
    const Box3 frame = pass_->stored(guest, territory_);
    if (!covers(frame, box)) {
      return report(fmt::format("version {} is written outside its frame", v));
    }
    written_[v] = box.hi[axis];
    const int s = pass_->versions[v].slot;
    const SlotSize& size = window_->slots[s];
    const std::size_t pitch = frame.volume() / frame.extent(axis) * pass_->slots[s].cell_bytes;
    auto capacity = static_cast<std::int64_t>(size.bytes / pitch);
    if (axis > 0 && pass_->streamed) capacity = std::min(capacity, window_->rows[guest + 1]);
    if (!size.ring && capacity < frame.extent(axis)) report(fmt::format("slot {} is too small", s));
    bool earlier = true;
    for (const int tenant : tenants_[s]) {
      earlier = earlier && tenant != v;
      if (size.ring) overwritten_[tenant] = std::max(overwritten_[tenant], box.hi[axis] - capacity);
      if (earlier) overwritten_[tenant] = std::max(overwritten_[tenant], box.hi[axis]);
    }
  }

  void read(int v, const Box3& wanted, std::string_view reader) {
    const Box3 box = intersect(wanted, pass_->needed(v, territory_));
    const int axis = axis_of(v);
    if (box.empty() || (box.hi[axis] <= written_[v] && box.lo[axis] >= overwritten_[v])) return;
    report(fmt::format(
        "{} reads planes {} to {} of version {}{}", reader, box.lo[axis], box.hi[axis] - 1, v,
        box.hi[axis] > written_[v] ? " before they are written" : " after they are overwritten"));
  }

  void report(const std::string& hazard) {
    if (!hazard_) hazard_ = hazard;
  }

  const Pass* pass_;
  const Window* window_;
  Box3 territory_;
  Tiles tiles_;
  std::vector<std::int64_t> written_;
  std::vector<std::int64_t> overwritten_;
  std::vector<std::vector<int>> tenants_;  ///< The versions of each slot, in the order they come.
  std::optional<std::string> hazard_;
};

}  // namespace

std::optional<std::string> find_hazard(const Pass& pass, const Window& window,
                                       const Box3& territory) {
  if (auto hazard = Replay(pass, window, territory).run(true)) return hazard;
  return Replay(pass, window, territory).run(false);
}

}  // namespace spillway::detail::plan
