#pragma once

#include <cuda_runtime_api.h>

#include <span>
#include <utility>

#include "base/strided.hpp"
#include "device/cell_ops.hpp"

namespace spillway::detail {

/// A copy that goes from the far side of its block to the near one.
struct Directed {
  Directed() = default;
  Directed(const Copy& copy, Toward toward) : block(copy.block), to(copy.near), from(copy.far) {
    if (toward == Toward::near) return;
    std::swap(block.near, block.far);
    std::swap(to, from);
  }

  Block block;
  std::byte* to = nullptr;
  std::byte* from = nullptr;
};

/// A strided copy by a kernel, for rows too short for the copy engines. Either side may be pinned
/// host memory.
void launch_copy(cudaStream_t stream, const Directed& copy);

/// So many fit the arguments of a kernel.
inline constexpr std::size_t most_copies_at_once = 48;

/// One kernel for many copies within the device, each of less than 2 GiB.
void launch_copies(cudaStream_t stream, std::span<const Copy> copies, Toward toward, int blocks);

/// Of the oldest card that the build has code for, as in `sm_90`.
[[nodiscard]] int least_capability();

/// Fails if the calling thread's GPU cannot run the build's code.
[[nodiscard]] cudaError_t load_kernels();

void launch_edge_fill(cudaStream_t stream, const EdgeFill& fill);
void launch_point_visit(cudaStream_t stream, const PointVisit& visit);
void launch_transposition(const Processor& gpu, const Transposition& copy);

}  // namespace spillway::detail
