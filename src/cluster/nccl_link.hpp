#pragma once

#include <memory>
#include <optional>
#include <string>

#include "comm/link.hpp"

namespace spillway::detail {

/// Loads NCCL, and says what is wrong if that fails.
[[nodiscard]] std::optional<std::string> why_no_nccl();

/// On the calling thread's GPU. Collective. Throws DeviceError. `comm` must outlive the link.
[[nodiscard]] std::unique_ptr<Link> make_nccl_link(Communicator& comm);

}  // namespace spillway::detail
