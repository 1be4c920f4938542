#pragma once

// Whether a pass fits every rank, when their shares and their budgets differ.

#include <cstdint>
#include <optional>
#include <vector>

#include "plan/window.hpp"

namespace spillway::detail::plan {

/// The ranks of a partition, sorted into kinds with shares of one shape.
class RankKinds {
 public:
  /// `machine` must outlive it.
  RankKinds(const Partition& partition, const Machine& machine);

  /// The window with the thinnest tiles of any rank, if `pass` stored in `frame` fits them all.
  [[nodiscard]] std::optional<Window> fit(const Pass& pass, const Frame& frame) const;

  /// True if all ranks have room for windows of `tile` planes, or for as many as they have.
  [[nodiscard]] bool has_room(const Pass& pass, const Frame& frame, std::int64_t tile) const;

  /// A kind of rank, by the least budget that any of them has.
  struct Kind {
    int rank;  ///< `none` stands for the widest share.
    std::uint64_t budget;
  };
  [[nodiscard]] const std::vector<Kind>& kinds() const { return kinds_; }
  [[nodiscard]] static Index3 frame_of(const Kind& kind, const Pass& pass, const Frame& frame);

 private:
  const Machine* machine_;
  std::vector<Kind> kinds_;
};

/// How well the launches from `first` on fit the devices one by one: in tiles of 4 planes, of 1, or
/// not at all, which gives 0.
[[nodiscard]] int planes_that_fit(const PassBuilder& builder, int first, const Machine& machine);

}  // namespace spillway::detail::plan
