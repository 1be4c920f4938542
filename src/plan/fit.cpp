#include "plan/fit.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace spillway::detail::plan {

Fleet::Fleet(const Partition& partition, const Machine& machine) : machine_(&machine) {
  if (std::ssize(machine.budgets) < partition.ranks()) {
    kinds_.push_back({none, machine.device_bytes});
    return;
  }
  // The last share on an axis grows with the array, so it is a kind of its own.
  std::map<std::array<std::int64_t, 3>, Kind> known;
  constexpr std::int64_t far = std::int64_t{1} << 56U;
  for (int rank = 0; rank < partition.ranks(); ++rank) {
    const Index3 widths = extents(partition.share(rank, {far, far, far}));
    const Kind own{rank, machine.budgets[rank]};
    Kind& kind = known.try_emplace({widths[0], widths[1], widths[2]}, own).first->second;
    kind.budget = std::min(kind.budget, own.budget);
  }
  for (const auto& [widths, kind] : known) kinds_.push_back(kind);
}

Index3 Fleet::frame_of(const Kind& kind, const Pass& pass, const Frame& frame) {
  const Partition& partition = pass.partition();
  if (kind.rank == none) return frame.largest(partition);
  // A kind stands for its first rank, whose share a short array cuts off last.
  return frame.largest(partition, extents(partition.share(kind.rank, frame.extent)));
}

std::optional<Window> Fleet::fit(const Pass& pass, const Frame& frame) const {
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

bool Fleet::has_room(const Pass& pass, const Frame& frame, std::int64_t tile) const {
  return std::ranges::all_of(kinds_, [&](const Kind& kind) {
    const Index3 own = frame_of(kind, pass, frame);
    return size_window(pass, own, std::min(own[0], tile), machine_->granularity).bytes() <=
           kind.budget;
  });
}

}  // namespace spillway::detail::plan
