#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "device/device.hpp"

namespace spillway::detail {

/// Each queue has a thread, and kernels share `threads` more. With a `shuffle` seed the queues
/// instead run, in a random legal order, only while the caller polls them, so that a missing ticket
/// shows, and shows again with the same seed.
[[nodiscard]] std::unique_ptr<Device> make_cpu_device(int threads,
                                                      std::optional<std::uint64_t> shuffle);

}  // namespace spillway::detail
