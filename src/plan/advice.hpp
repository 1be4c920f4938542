#pragma once

// What a streamed pass would gain from more device memory, by the cost model.

#include <cstdint>

#include "plan/window.hpp"

namespace spillway::detail::plan {

struct Advice {
  std::uint64_t budget = 0;  ///< One that holds the data, or else the least that nears the best.
  double gain = 0;           ///< The share of the time that it saves.
  bool fits = false;
};

/// Plans `pass` anew with budgets up to `most_bytes`, and with no tile or length forced on it.
[[nodiscard]] Advice advise(const PassBuilder& builder, const Pass& pass, const Machine& machine,
                            std::uint64_t most_bytes);

}  // namespace spillway::detail::plan
