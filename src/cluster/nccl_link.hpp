#pragma once

#include <memory>
#include <optional>
#include <string>

#include "comm/link.hpp"

namespace spillway::detail {

/// Loads NCCL, and says what is wrong if that fails.
[[nodiscard]] std::optional<std::string> why_no_nccl();

/// What to warn of in the version that is loaded.
[[nodiscard]] std::optional<std::string> nccl_flaw();

/// On the calling thread's GPU, once a trial exchange has worked. Collective. Throws DeviceError.
/// `comm` must outlive the link.
[[nodiscard]] std::unique_ptr<Link> make_nccl_link(Communicator& comm);

}  // namespace spillway::detail
