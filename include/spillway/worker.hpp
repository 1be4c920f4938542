#pragma once

#include <cstdint>
#include <functional>

#include "spillway/detail/host/call.hpp"
#include "spillway/error.hpp"

namespace spillway {

/// The device, as a callback that computes on it sees it.
class Worker {
 public:
  explicit Worker(const detail::Processor& processor) : processor_(&processor) {}

  /// If true, the data is in GPU memory: put all work on `stream` and return without waiting.
  [[nodiscard]] bool on_gpu() const { return processor_->threads == nullptr; }

  /// A `cudaStream_t`.
  [[nodiscard]] CUstream_st* stream() const { return processor_->stream; }
  [[nodiscard]] int multiprocessors() const { return processor_->multiprocessors; }

  /// The most dynamic shared memory that a block of a GPU kernel can ask for.
  [[nodiscard]] std::size_t shared_bytes() const { return processor_->shared_bytes; }

  /// For one launch of a GPU kernel of so many blocks, with so many threads each.
  [[nodiscard]] BlockLog block_log(std::uint64_t blocks, int threads) const {
    return processor_->block_log(blocks, threads);
  }

  /// On the CPU device, calls `work(0)` to `work(count - 1)` on the rank's threads and waits.
  void parallel_for(std::int64_t count, const std::function<void(std::int64_t)>& work) const {
    if (on_gpu()) throw UsageError("parallel_for is for the CPU device");
    detail::parallel_for(*processor_->threads, count, work);
  }

 private:
  const detail::Processor* processor_;
};

}  // namespace spillway
