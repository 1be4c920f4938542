#pragma once

#include <cuda_runtime_api.h>

#include "base/strided.hpp"
#include "device/cell_ops.hpp"

namespace spillway::detail {

/// A strided copy by a kernel, for rows too short for the copy engines. Either side may be pinned
/// host memory.
void launch_copy(cudaStream_t stream, const Block& block, std::byte* to, Pitches to_pitches,
                 const std::byte* from, Pitches from_pitches);
void launch_edge_fill(cudaStream_t stream, const EdgeFill& fill);
void launch_gather(cudaStream_t stream, const Gather& gather);

}  // namespace spillway::detail
