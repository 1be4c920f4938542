#pragma once

#include <cstdint>

#include "aes/ctr.hpp"
#include "aes/tables.hpp"

struct CUstream_st;

namespace spillway::aes {

/// Enqueues CTR mode on `count` blocks in GPU memory. `small_tables` takes the path of GPUs with
/// less than 128 KiB of shared memory for a block on any GPU.
void ctr_on_gpu(Block* blocks, std::int64_t count, const RoundKeys& keys, Counter start,
                CUstream_st* stream, int multiprocessors, bool small_tables = false);

}  // namespace spillway::aes
