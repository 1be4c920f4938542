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

  /// True if all ranks have room for windows of `tile` planes, or for as many as they have, and
  /// for `beside` more bytes for each cell.
  [[nodiscard]] bool has_room(const Pass& pass, const Frame& frame, std::int64_t tile,
                              double beside = 0) const;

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

/// Thin tiles have fewer than 4 planes.
enum class Fit : std::uint8_t { not_at_all, along_axis_1, thin, ample };

/// How well the launches from `first` on fit the devices one by one.
[[nodiscard]] Fit fit_ahead(const PassBuilder& builder, int first, const Machine& machine);

}  // namespace spillway::detail::plan
