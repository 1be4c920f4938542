#pragma once

#include <cstddef>

#include "aes/cipher/segment.hpp"

struct CUstream_st;

namespace spillway::aes {

struct Gpu {
  CUstream_st* stream = nullptr;
  int multiprocessors = 0;
  std::size_t shared_bytes = 0;  ///< Of a block. The kernels need 64 KiB, and use up to 192.
};

/// Enqueues the work.
void run_on_gpu(Mode mode, const Work& work, const Gpu& gpu);

}  // namespace spillway::aes
