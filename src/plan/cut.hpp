#pragma once

#include "plan/pass.hpp"
#include "plan/window.hpp"

namespace spillway::detail::plan {

inline constexpr int longest_pass = 512;

/// Chooses the pass that starts at launch `first`: in core if the work ahead fits, and otherwise
/// the streamed one that the cost model likes best. `machine` describes the weakest rank, so that
/// all ranks choose alike. An in-core pass adopts the frame `customary` if that fits too, which
/// lets arrays stay where earlier passes left them. Throws BudgetError if no window fits.
[[nodiscard]] Pass next_pass(const PassBuilder& builder, int first, const Machine& machine,
                             const Frame& customary = {});

}  // namespace spillway::detail::plan
