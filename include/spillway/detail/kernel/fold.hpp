#pragma once

#include "spillway/detail/kernel/std.hpp"
#include "spillway/kernel.hpp"

namespace spillway::detail {

/// A face's rule as a running kernel sees it. The first four are `Edge`'s.
enum class Rule : std::uint8_t {
  periodic,
  clamp,
  mirror,
  symmetric,
  constant,
  open,  ///< Periodic, and the cells beyond the face are already in memory.
};

struct AxisRules {
  Rule low = Rule::clamp;
  Rule high = Rule::clamp;
  friend bool operator==(const AxisRules&, const AxisRules&) = default;
};

/// What `fold` returns in place of an index beyond a constant face.
inline constexpr std::int64_t low_constant = std::numeric_limits<std::int64_t>::min();
inline constexpr std::int64_t high_constant = low_constant + 1;

SPILLWAY_HOST_DEVICE constexpr bool is_constant(std::int64_t folded) {
  return folded <= high_constant;
}

/// Takes an `index` that is beyond a face across that face, by a rule that is not `constant`. That
/// brings it inside if it is less than `extent` cells away.
template <class Int>
SPILLWAY_HOST_DEVICE constexpr Int fold_once(Int index, Int extent, Rule rule) {
  const bool below = index < 0;
  if (rule == Rule::open) return index;
  if (rule == Rule::periodic) return index + (below ? extent : -extent);
  if (rule == Rule::clamp) return below ? 0 : extent - 1;
  const int repeated = rule == Rule::symmetric ? 1 : 0;
  return below ? -index - repeated : 2 * (extent - 1) + repeated - index;
}

/// Reflects again and again when the axis is shorter than the reach. It is rarely needed, and
/// inlined for every offset it would be most of a kernel's code.
[[gnu::noinline]] SPILLWAY_HOST_DEVICE constexpr std::int64_t fold_from_outside(std::int64_t index,
                                                                                std::int64_t extent,
                                                                                AxisRules rules) {
  while (static_cast<std::uint64_t>(index) >= static_cast<std::uint64_t>(extent)) {
    const Rule rule = index < 0 ? rules.low : rules.high;
    if (rule == Rule::open) break;
    if (rule == Rule::constant) return index < 0 ? low_constant : high_constant;
    if (rule == Rule::mirror && extent == 1) return 0;
    index = fold_once(index, extent, rule);
  }
  return index;
}

/// The index that stands for `index` on an axis of `extent` cells.
SPILLWAY_HOST_DEVICE constexpr std::int64_t fold(std::int64_t index, std::int64_t extent,
                                                 AxisRules rules) {
  const bool inside = static_cast<std::uint64_t>(index) < static_cast<std::uint64_t>(extent);
  return inside ? index : fold_from_outside(index, extent, rules);
}

}  // namespace spillway::detail
