#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/recorder.hpp"
#include "base/strided.hpp"
#include "base/topology.hpp"
#include "device/cell_ops.hpp"
#include "spillway/detail/host/call.hpp"
#include "spillway/options.hpp"

namespace spillway::detail {

/// Work on one queue runs in order. Queues run at the same time, ordered only by tickets.
/// Copies `within` the device have their own, so that they hold up neither the bus nor a kernel.
enum class Queue : std::uint8_t { up, compute, down, within };
inline constexpr std::size_t queue_count = 4;

/// How a trace shows a queue, and the copies on it.
inline constexpr std::array<std::string_view, queue_count> queue_names{"upload", "compute",
                                                                       "download", "copy"};
inline constexpr std::array queue_spans{SpanKind::upload, SpanKind::copy, SpanKind::download,
                                        SpanKind::copy};

/// What a trace and a profiler say of a launch.
struct LaunchLabel {
  const std::string* name = nullptr;  ///< It must outlive the launch.
  std::uint64_t bytes = 0;            ///< Of its arrays, each counted once for each direction.
  int steps = 1;
  bool timed = false;  ///< A GPU notes how long it takes.

  /// `heat`, or `heat (4 steps)`.
  [[nodiscard]] std::string text() const {
    return steps > 1 ? *name + " (" + std::to_string(steps) + " steps)" : *name;
  }
};

/// Stands for all the work that was on a queue when it was taken. The default stands for none.
struct Ticket {
  Queue queue = Queue::up;
  std::uint64_t number = 0;
};

struct DeviceFacts {
  DeviceKind kind = DeviceKind::cpu;
  std::string name;
  std::size_t granularity = 1;  ///< A ring is a multiple of this.
  double memory_rate = 1;       ///< Bytes a second, read plus written.
  double operation_rate = 1;    ///< FP64 instructions a second, in a real kernel.
  double bus_rate = 1;          ///< Bytes a second each way, until it is measured.
  double launch_seconds = 0;
  double shared_rate = 1;  ///< Bytes a second of shared memory, or what stands for it.
  int shared_bytes = large_shared_bytes;  ///< The most that a block can have.
  int multiprocessors = 0;
  CoreSet near{};  ///< The cores that are nearest, if that is known.
};

inline constexpr std::size_t largest_copy_within = std::size_t{256} << 20U;

/// Device memory, released on destruction. The device must be done with it by then.
using DeviceMemory = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

/// A GPU, or the CPU playing one. Calls come from one thread, enqueue work and return at once.
/// A failure of enqueued work is thrown by a later call.
class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  [[nodiscard]] virtual const DeviceFacts& facts() const = 0;

  /// A ring is mapped twice in a row, so that `2 * bytes` can be addressed.
  /// Null if the device has no room.
  [[nodiscard]] virtual DeviceMemory allocate(std::size_t bytes, bool ring) = 0;

  /// Only pinned host memory may be copied to or from. Any thread may pin it.
  virtual void pin(std::byte* memory, std::size_t bytes) = 0;
  virtual void unpin(std::byte* memory) noexcept = 0;

  /// `near` is device memory; `far` is pinned or device memory.
  virtual void copy(Queue queue, const Block& block, std::byte* near, std::byte* far,
                    Toward toward) = 0;

  /// Sets the near side of `block`, which has one plane.
  virtual void fill(Queue queue, const Block& block, std::byte* near, std::uint8_t value) = 0;

  /// Many copies of at most `largest_copy_within`, in any order. On `Queue::within` both sides are
  /// in device memory.
  virtual void copy_many(Queue queue, std::vector<Copy> copies, Toward toward) = 0;

  /// `near` is any host memory, and `far` is device memory that no queue is using.
  /// Like `pin`, it may be called by any thread, and returns when it is done.
  virtual void copy_now(const Copy& copy, Toward toward) = 0;

  // These four go on the compute queue.
  virtual void launch(const LaunchLabel& label, std::function<void(const Processor&)> work) = 0;
  virtual void fill_edges(const EdgeFill& fill) = 0;
  virtual void visit_points(const LaunchLabel& label, const PointVisit& visit) = 0;
  virtual void transpose(const LaunchLabel& label, const Transposition& copy) = 0;

  /// Work on the compute queue between a call with true and one with false counts as busy.
  virtual void set_busy(bool busy) = 0;

  /// The busy time since the last call. That work must be done.
  [[nodiscard]] virtual double take_busy_seconds() = 0;

  /// The times of the launches since the last call that were `timed`, which must be done.
  [[nodiscard]] virtual std::vector<double> take_launch_seconds() { return {}; }

  [[nodiscard]] virtual Ticket ticket(Queue queue) = 0;

  /// Makes later work on `queue` wait for `ticket`.
  virtual void wait(Queue queue, Ticket ticket) = 0;
  [[nodiscard]] virtual bool done(Ticket ticket) = 0;

  /// Waits for the work that the program itself has put on the device.
  virtual void await_program() {}

  /// Returns when nothing runs any more. Work that has not started may be dropped.
  virtual void abandon() noexcept = 0;

  /// Records its work from now on, and the blocks of the launch `blocks`, if that is not empty.
  /// Says what the trace will lack, if anything. The recorder must outlive the device.
  virtual std::optional<std::string> start_trace(Recorder& recorder, const std::string& blocks) = 0;

  /// Unless the device `answers`, it is not waited for.
  virtual void stop_trace(bool answers) = 0;

  /// Null unless a trace has been started.
  [[nodiscard]] Recorder* recorder() const { return recorder_; }

 protected:
  Recorder* recorder_ = nullptr;
};

}  // namespace spillway::detail
