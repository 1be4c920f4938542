#pragma once

// Merges repetitions of a stencil into one launch with their whole reach. Halos, lags and slots
// then treat it like any other.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "plan/window.hpp"

namespace spillway::detail::plan {

/// A piece has no more cells than this on axis 0. One of fused steps has no more in a plane either.
inline constexpr std::int64_t most_piece_cells = std::int64_t{1} << 30U;

/// For each launch, how many in a row from it on could be fused, however many a kernel takes.
/// `last_reader` has the last launch that reads each version.
[[nodiscard]] std::vector<int> count_repeats(const Chain& chain, std::span<const int> last_reader);

/// The launch that stands for up to `repeats` from `first` on, if fusing them pays. Its operands
/// are those that `Fusion` describes.
[[nodiscard]] std::optional<Launch> fuse(const Chain& chain, int first, int repeats,
                                         const Machine& machine);

}  // namespace spillway::detail::plan
