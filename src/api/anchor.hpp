#pragma once

// A launch runs in the passes of one family, its anchor. Arrays that do not have one cell at each
// position of that family are its guests.

#include <memory>

#include "graph/record.hpp"

namespace spillway::detail {

struct Anchor {
  std::shared_ptr<Family> family;
  Index3 extent;                          ///< Of the family's positions.
  IndexMap positions = plan::same_cells;  ///< From those to the launch's.

  /// Null if `access` is to one of the family's own arrays, cell for cell.
  [[nodiscard]] std::shared_ptr<const plan::Guest> guest_for(const Access& access) const;
};

/// For `call` on `box`. It is the array that a pass would have to hold most of: the fine one of a
/// restriction, and the source of a crop only if that is still to be computed. Throws UsageError if
/// the outputs cannot share one.
[[nodiscard]] Anchor choose_anchor(const Call& call, const Box3& box);

/// One that is none of the arrays', and has just the positions of `box`. No rank's share is cut on
/// the axes of `whole`, and it can be streamed along another if there is one.
[[nodiscard]] Anchor own_anchor(const Call& call, const Box3& box, unsigned whole);

/// The layout that cuts any axes but those of `whole`.
[[nodiscard]] Layout keeping_whole(unsigned whole);

}  // namespace spillway::detail
