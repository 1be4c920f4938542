#pragma once

#include <cstddef>

namespace spillway::detail {

/// A buffer of device memory, as the planner asks for it and the pool hands it out.
struct SlotSize {
  std::size_t bytes = 0;
  bool ring = false;  ///< It is mapped twice in a row, so that addresses can run past its end.
  bool lent = false;  ///< It only counts against the budget, and another library allocates it.
};

}  // namespace spillway::detail
