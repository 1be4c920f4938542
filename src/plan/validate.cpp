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
        frame_(pass.storage.box(pass.partition(), territory)),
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
      if (version.writer == none)
        write(v, tiles_.part(pass_->needed(v, territory_), t, version.lag));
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
          if (updates) read(operand.input, part, pass_->launch(j).name);
          write(operand.output, part);
        }
      }
      for (const PassOperand& operand : launch.operands) {
        if (operand.output == none) {
          read(operand.input, grow(part, operand.reach), pass_->launch(j).name);
        }
      }
    }
  }

  void download(std::int64_t t) {
    for (int v = 0; v < std::ssize(pass_->versions); ++v) {
      const PassVersion& version = pass_->versions[v];
      if (!version.saved && (!version.kept || version.writer == none)) continue;
      const Box3 share = share_of(territory_, pass_->version(v).extent);
      read(v, tiles_.part(share, t, version.lag), "the download");
    }
  }

  void write(int v, const Box3& box) {
    if (box.empty()) return;
    if (!covers(frame_, box)) report(fmt::format("version {} is written outside its frame", v));
    written_[v] = box.hi[pass_->axis];
    const int s = pass_->versions[v].slot;
    const SlotSize& size = window_->slots[s];
    const std::size_t pitch = pass_->plane_cells(extents(frame_)) * pass_->slots[s].cell_bytes;
    auto capacity = static_cast<std::int64_t>(size.bytes / std::max<std::size_t>(pitch, 1));
    if (pass_->axis == 1) capacity = std::min(capacity, window_->rows);
    if (!size.ring && capacity < frame_.extent(pass_->axis)) {
      report(fmt::format("slot {} is too small", s));
    }
    bool earlier = true;
    for (const int tenant : tenants_[s]) {
      earlier = earlier && tenant != v;
      if (size.ring)
        overwritten_[tenant] = std::max(overwritten_[tenant], box.hi[pass_->axis] - capacity);
      if (earlier) overwritten_[tenant] = std::max(overwritten_[tenant], box.hi[pass_->axis]);
    }
  }

  void read(int v, const Box3& wanted, std::string_view reader) {
    const Box3 box = intersect(wanted, pass_->needed(v, territory_));
    if (box.empty() ||
        (box.hi[pass_->axis] <= written_[v] && box.lo[pass_->axis] >= overwritten_[v]))
      return;
    report(fmt::format("{} reads planes {} to {} of version {}{}", reader, box.lo[pass_->axis],
                       box.hi[pass_->axis] - 1, v,
                       box.hi[pass_->axis] > written_[v] ? " before they are written"
                                                         : " after they are overwritten"));
  }

  void report(const std::string& hazard) {
    if (!hazard_) hazard_ = hazard;
  }

  const Pass* pass_;
  const Window* window_;
  Box3 territory_;
  Tiles tiles_;
  Box3 frame_;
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
