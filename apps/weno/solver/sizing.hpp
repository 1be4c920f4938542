#pragma once

// A case as work for a dry run.

#include <optional>

#include "common/prediction.hpp"
#include "weno/solver/simulation.hpp"

namespace spillway::weno {

/// The steps to the end. If the flow chooses them, as many as its first would make on a coarser
/// grid, in proportion. Empty if that would need the files that it starts from.
[[nodiscard]] std::optional<std::int64_t> estimate_steps(Runtime& runtime, const Case& flow,
                                                         const Moment& start);

/// With `snapshot`, it ends by saving its state there.
[[nodiscard]] apps::Work work_of(const Case& flow, std::int64_t steps,
                                 const std::filesystem::path& snapshot = {});

}  // namespace spillway::weno
