// What a build without NCCL knows of it.

#include "cluster/nccl_link.hpp"
#include "spillway/error.hpp"

namespace spillway::detail {

std::optional<std::string> why_no_nccl() { return "Spillway was built without NCCL"; }

std::optional<std::string> nccl_flaw() { return std::nullopt; }

std::unique_ptr<Link> make_nccl_link(Communicator& /*comm*/) {
  throw DeviceError(why_no_nccl().value_or(""));
}

}  // namespace spillway::detail
