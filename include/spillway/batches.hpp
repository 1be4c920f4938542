#pragma once

// For data that is no array, such as many files or a pipe. Each rank puts its own batches of bytes
// through its device, and the runtime overlaps their reading, copying, computing and writing.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "spillway/runtime.hpp"
#include "spillway/worker.hpp"

namespace spillway {

/// Its three steps run in order, each on any thread, while those of other batches run too.
/// A step that waits for long should return once `stop` is set: the run has then failed.
class Batch {
 public:
  Batch() = default;
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  virtual ~Batch() = default;

  /// The bytes that go to the device and that come back. With none up, `compute` is left out.
  struct Load {
    std::size_t up = 0;
    std::size_t down = 0;
  };

  /// Puts the input at the start of a pinned buffer.
  virtual Load fill(std::span<std::byte> host, const std::atomic<bool>& stop) = 0;

  /// `in` is the device's copy of the input. `out` is as large as the buffer, and not initialised.
  virtual void compute(const Worker& worker, std::span<const std::byte> in,
                       std::span<std::byte> out) = 0;

  /// Gets the buffer that `fill` had, whose start now holds the start of `out`.
  virtual void drain(std::span<const std::byte> host, const std::atomic<bool>& stop) = 0;

  /// The next batch is asked for only when this one is filled, as the reader of a pipe needs.
  bool fills_in_turn = false;
  /// It is drained only when all earlier ones are, as the writer of a pipe needs.
  bool drains_in_turn = false;
};

struct BatchOptions {
  /// A buffer's size, or less if the budgets are small. Buffers are aligned to 256 bytes.
  std::size_t bytes = 8 * MiB;
  /// Budgets that do not allow so much are a BudgetError.
  std::size_t least_bytes = KiB;
  /// Zero the buffers on the host and on the device at the end, also after a failure.
  bool wipe = false;
  /// Steps wait for other programs, so `Options::timeout` does not limit them.
  bool patient = false;
};

/// Runs what is recorded, and then the batches that `next` gives until it gives null. `next` gets
/// the size of a buffer, runs on the calling thread and must not use the runtime. Collective, but
/// each rank has batches of its own, or none. If a step throws, all ranks stop and throw that.
void run_batches(Runtime& runtime, std::string_view name,
                 const std::function<std::unique_ptr<Batch>(std::size_t bytes)>& next,
                 const BatchOptions& options = {});

/// From `first` up to, but without, `end`.
struct Share {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
};

/// This rank's part of `total` things. The parts follow `Options::weights`, and lie in rank order.
[[nodiscard]] Share share_of(const Runtime& runtime, std::uint64_t total);

}  // namespace spillway
