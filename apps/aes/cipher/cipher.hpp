#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "aes/cipher/segment.hpp"
#include "spillway/worker.hpp"

namespace spillway::aes {

void set_key(Segment& segment, Mode mode, std::span<const std::uint8_t> key, bool for_gpu);

/// On a GPU with our kernels, and on the CPU device with OpenSSL.
void run(const Worker& worker, Mode mode, const Work& work);

/// Any mode but `open`, with OpenSSL on the calling thread. The output may lie exactly on the
/// input.
void run_here(Mode mode, const Segment& segment, const std::byte* in, std::byte* out);

}  // namespace spillway::aes
