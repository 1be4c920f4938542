#pragma once

#include <cstdint>

#include "spillway/runtime.hpp"
#include "weno/case/case.hpp"

namespace spillway::weno {

/// The bytes that one rank needs, without the ghosts between ranks.
struct Footprint {
  std::uint64_t state;    ///< Also the host memory of a run out of core.
  std::uint64_t in_core;  ///< Device memory at which nothing is streamed, snapshots included.
  std::uint64_t window;   ///< Device memory at which one pass can hold a whole step.
};

[[nodiscard]] Footprint footprint_of(const Case& flow, int ranks, DeviceKind device);

}  // namespace spillway::weno
