#pragma once

// What the module and a kernel's library, which is compiled at run time, know of each other.

#include <cstddef>
#include <span>

#include "spillway/detail/host/call.hpp"

namespace spillway::detail::jit {

/// The library's `spillway_attach` gets a call with its arrays, and gives it its loops.
struct Attachment {
  Call& call;
  std::span<const std::byte> scalars;  ///< The members of the kernel.
  AxisReduction reduction{};           ///< Set for a reduction, also one of all axes.
};

/// A GPU kernel, whose code is asked for when it is first used.
class GpuKernel;

#pragma GCC visibility push(default)

/// A library calls it as it is loaded, with the mangled name of each entry that it may launch.
GpuKernel& enlist(const char* entry) noexcept;

void start(GpuKernel& kernel, unsigned columns, unsigned rows, int threads,
           std::size_t shared_bytes, const Processor& processor, void** arguments);
FusedCode inspect(GpuKernel& kernel);

#pragma GCC visibility pop

}  // namespace spillway::detail::jit
