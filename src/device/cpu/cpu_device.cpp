#include "device/cpu/cpu_device.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <fstream>
#include <new>
#include <utility>

#include "base/box.hpp"
#include "base/file_size_limit.hpp"
#include "base/text.hpp"
#include "base/thread_pool.hpp"
#include "device/cpu/queues.hpp"
#include "device/cpu/transpose.hpp"
#include "spillway/error.hpp"
#include "spillway/size.hpp"

namespace spillway::detail {
namespace {

std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return std::string(trim(line.substr(line.find(':') + 1)));
  }
  return "CPU";
}

DeviceMemory mapping(void* start, std::size_t bytes) {
  if (start == MAP_FAILED) return nullptr;
  return {static_cast<std::byte*>(start), [bytes](std::byte* memory) { munmap(memory, bytes); }};
}

DeviceMemory map_ring(std::size_t bytes) {
  if (bytes > file_size_limit()) {
    throw BudgetError("the CPU device needs a file in memory of " + format_bytes(bytes) +
                      ", past the limit on a file's size.\nRaise ulimit -f, or lower "
                      "--device-memory.");
  }
  DeviceMemory ring =
      mapping(mmap(nullptr, 2 * bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 2 * bytes);
  const int file = memfd_create("spillway-ring", MFD_CLOEXEC);
  bool mapped = ring && file >= 0 && ftruncate(file, static_cast<off_t>(bytes)) == 0;
  for (std::size_t half = 0; half < 2 && mapped; ++half) {
    mapped = mmap(ring.get() + half * bytes, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                  file, 0) != MAP_FAILED;
  }
  if (file >= 0) close(file);
  return mapped ? std::move(ring) : nullptr;
}

class CpuDevice final : public Device {
 public:
  CpuDevice(int threads, std::optional<std::uint64_t> shuffle)
      : facts_{.kind = DeviceKind::cpu,
               .name = processor_name(),
               .granularity = static_cast<std::size_t>(getpagesize()),
               .memory_rate = 10e9 * std::min(threads, 16),
               .operation_rate = 10e9 * threads,
               .bus_rate = 2e9,
               .launch_seconds = 10e-6,
               .shared_rate = 60e9 * threads},
        threads_(threads),
        queues_(shuffle) {}

  [[nodiscard]] const DeviceFacts& facts() const override { return facts_; }

  DeviceMemory allocate(std::size_t bytes, bool ring) override {
    if (ring) return map_ring(bytes);
    if (bytes < 2 * MiB) {  // From the heap, where AddressSanitizer watches the ends.
      constexpr std::align_val_t alignment{256};
      return {static_cast<std::byte*>(::operator new(bytes, alignment, std::nothrow)),
              [](std::byte* memory) { ::operator delete(memory, alignment); }};
    }
    DeviceMemory memory = mapping(
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), bytes);
    if (memory) madvise(memory.get(), bytes, MADV_HUGEPAGE);
    return memory;
  }

  void pin(std::byte* /*memory*/, std::size_t /*bytes*/) override {}
  void unpin(std::byte* /*memory*/) noexcept override {}

  void copy(Queue queue, const Block& block, std::byte* near, std::byte* far,
            Toward toward) override {
    queues_.push(queue, [=, this] {
      const Spanning span = span_on(queue, "copy", block.bytes());
      if (block.bytes() <= MiB) return copy_block(block, near, far, toward);
      struct Part {
        Block block;
        std::size_t near;
        std::size_t far;
      };
      std::vector<Part> parts;
      split_at_pages(block, 0, MiB,
                     [&](const Block& part, std::size_t at_near, std::size_t at_far) {
                       parts.push_back({part, at_near, at_far});
                     });
      parallel_for(threads_, std::ssize(parts), [&](std::int64_t i) {
        copy_block(parts[i].block, near + parts[i].near, far + parts[i].far, toward);
      });
    });
  }

  void fill(Queue queue, const Block& block, std::byte* near, std::uint8_t value) override {
    queues_.push(queue, [=, this] {
      const Spanning span = span_on(queue, "fill", block.bytes());
      const std::size_t parts = divide_up(block.width, MiB);
      parallel_for(threads_, static_cast<std::int64_t>(block.rows * parts), [&](std::size_t i) {
        const std::size_t at = i % parts * MiB;
        std::memset(near + i / parts * block.near.row + at, value, std::min(MiB, block.width - at));
      });
    });
  }

  void copy_many(Queue queue, std::vector<Copy> copies, Toward toward) override {
    queues_.push(queue, [this, queue, toward, copies = std::move(copies)] {
      const Spanning span = span_on(queue, "copy", copied_bytes(copies));
      parallel_for(threads_, std::ssize(copies),
                   [&](std::int64_t i) { copy_now(copies[i], toward); });
    });
  }

  void copy_now(const Copy& copy, Toward toward) override {
    copy_block(copy.block, copy.near, copy.far, toward);
  }

  void launch(const LaunchLabel& label, std::function<void(const Processor&)> work) override {
    queues_.push(Queue::compute, [this, label, work = std::move(work)] {
      const std::string name = label.text();
      const Spanning span = kernel_span(name, label.bytes);
      work({.threads = &threads_});
    });
  }

  void fill_edges(const EdgeFill& fill) override {
    queues_.push(Queue::compute, [this, fill] {
      const Spanning span = kernel_span("fill edges");
      for (int slab = 0; slab < fill.slab_count; ++slab) {
        const std::vector<Box3> parts = split(fill.slabs[slab], 16384);
        parallel_for(threads_, std::ssize(parts), [&](std::int64_t part) {
          const Box3& box = parts[part];
          for (Index3 cell = box.lo; cell[0] < box.hi[0]; ++cell[0]) {
            for (cell[1] = box.lo[1]; cell[1] < box.hi[1]; ++cell[1]) {
              for (cell[2] = box.lo[2]; cell[2] < box.hi[2]; ++cell[2]) fill.run(cell);
            }
          }
        });
      }
    });
  }

  void visit_points(const LaunchLabel& label, const PointVisit& visit) override {
    launch(label, [visit](const Processor& /*cpu*/) {
      for (std::int64_t item = 0; item < visit.count; ++item) visit.run(item);
    });
  }

  void transpose(const LaunchLabel& label, const Transposition& copy) override {
    launch(label, [copy](const Processor& cpu) { cpu::transpose(copy, *cpu.threads); });
  }

  void set_busy(bool busy) override {
    queues_.push(Queue::compute, [this, busy] {
      const auto now = std::chrono::steady_clock::now();
      if (!busy) busy_ += now - busy_since_;
      busy_since_ = now;
    });
  }

  double take_busy_seconds() override { return std::exchange(busy_, {}).count(); }

  Ticket ticket(Queue queue) override { return queues_.ticket(queue); }
  void wait(Queue queue, Ticket ticket) override { queues_.push(queue, nullptr, ticket); }
  bool done(Ticket ticket) override { return queues_.done(ticket); }
  void abandon() noexcept override { queues_.abandon(); }

  std::optional<std::string> start_trace(Recorder& recorder, const std::string& blocks) override {
    recorder_ = &recorder;
    if (blocks.empty()) return std::nullopt;
    return "The CPU device has no blocks for --trace-blocks to show.";
  }

  void stop_trace(bool /*answers*/) override {}

 private:
  [[nodiscard]] Spanning span_on(Queue queue, std::string_view name, std::size_t bytes) const {
    const auto index = static_cast<std::size_t>(queue);
    return {recorder_, queue_spans[index], name, bytes, queue_names[index]};
  }

  [[nodiscard]] Spanning kernel_span(std::string_view name, std::size_t bytes = 0) const {
    return {recorder_, SpanKind::kernel, name, bytes, "compute"};
  }

  DeviceFacts facts_;
  std::chrono::steady_clock::time_point busy_since_;
  std::chrono::duration<double> busy_{};
  ThreadPool threads_;
  CpuQueues queues_;
};

}  // namespace

std::unique_ptr<Device> make_cpu_device(int threads, std::optional<std::uint64_t> shuffle) {
  return std::make_unique<CpuDevice>(threads, shuffle);
}

}  // namespace spillway::detail
