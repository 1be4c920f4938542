#include "plan/fit.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace spillway::detail::plan {

RankKinds::RankKinds(const Partition& partition, const Machine& machine) : machine_(&machine) {
  if (std::ssize(machine.budgets) < partition.ranks()) {
    kinds_.push_back({none, machine.device_bytes});
    return;
  }
  // The last share on an axis grows with the array, so it is a kind of its own.
  std::map<std::array<std::int64_t, 3>, Kind> known;
  for (int rank = 0; rank < partition.ranks(); ++rank) {
    const Index3 widths = extents(partition.territory(rank));
    const Kind own{rank, machine.budgets[rank]};
    Kind& kind = known.try_emplace({widths[0], widths[1], widths[2]}, own).first->second;
    kind.budget = std::min(kind.budget, own.budget);
  }
  for (const auto& [widths, kind] : known) kinds_.push_back(kind);
}

Index3 RankKinds::frame_of(const Kind& kind, const Pass& pass, const Frame& frame) {
  const Partition& partition = pass.partition();
  if (kind.rank == none) return frame.largest(partition);
  // A kind stands for its first rank, whose share a short array cuts off last.
  return frame.largest(partition, extents(partition.share(kind.rank, frame.extent)));
}

std::optional<Window> RankKinds::fit(const Pass& pass, const Frame& frame) const {
  Machine each = *machine_;
  std::optional<Window> thinnest;
  for (const Kind& kind : kinds_) {
    each.device_bytes = kind.budget;
    std::optional<Window> window = fit_window(pass, frame_of(kind, pass, frame), each);
    if (!window) return std::nullopt;
    if (!thinnest || window->tile < thinnest->tile) thinnest = std::move(window);
  }
  return thinnest;
}

bool RankKinds::has_room(const Pass& pass, const Frame& frame, std::int64_t tile,
                         double beside) const {
  return std::ranges::all_of(kinds_, [&](const Kind& kind) {
    const Index3 own = frame_of(kind, pass, frame);
    const auto more =
        static_cast<std::uint64_t>(beside * static_cast<double>(Box3{{}, own}.volume()));
    return size_window(pass, own, std::min(own[pass.axis], tile), machine_->granularity).bytes() +
               more <=
           kind.budget;
  });
}

Fit fit_ahead(const PassBuilder& builder, int first, const Machine& machine) {
  constexpr int launches_looked_at = 64;
  constexpr int ample_planes = 4;
  const std::vector<Launch>& launches = builder.chain().launches;
  const RankKinds kinds(*launches[first].partition, machine);
  const auto end = std::min<std::int64_t>(std::ssize(launches), first + launches_looked_at);
  Fit worst = Fit::ample;
  for (int j = first; j < end; ++j) {
    if (launches[j].partition != launches[first].partition) continue;
    const auto fits = [&](bool streamed, int axis, int planes) {
      const std::optional<Pass> pass = builder.build(j, 1, streamed, nullptr, axis);
      return pass && kinds.has_room(*pass, pass->frame, planes);
    };
    if (fits(true, 0, ample_planes) || fits(false, 0, ample_planes)) continue;
    if (fits(true, 0, 1) || fits(false, 0, 1)) {
      worst = std::min(worst, Fit::thin);
    } else {
      worst = std::min(worst, fits(true, 1, 1) ? Fit::along_axis_1 : Fit::not_at_all);
    }
  }
  return worst;
}

}  // namespace spillway::detail::plan
