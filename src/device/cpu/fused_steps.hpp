#pragma once

#include <span>

#include "spillway/detail/host/call.hpp"

namespace spillway::detail::cpu {

/// Runs a piece of fused steps. As a GPU's block does, each thread takes overlapping tiles and
/// marches along axis 0. It keeps the few planes between the steps in its cache.
void run_steps(std::span<const Call* const> steps, const Piece& piece, ThreadPool& threads);

}  // namespace spillway::detail::cpu
