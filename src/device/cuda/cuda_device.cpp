#include "device/cuda/cuda_device.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <deque>
#include <numeric>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "device/catalogue.hpp"
#include "device/cuda/activity.hpp"
#include "device/cuda/block_logs.hpp"
#include "device/cuda/check.hpp"
#include "device/cuda/context.hpp"
#include "device/cuda/kernels.hpp"
#include "device/cuda/named_range.hpp"
#include "device/cuda/rings.hpp"

namespace spillway::detail {
namespace {

using Stream = std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)>;
using Event = std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)>;

int attribute(cudaDeviceAttr which, int ordinal) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, ordinal), "to describe the GPU");
  return value;
}

/// As in `sm_90`.
int capability_of(const cudaDeviceProp& properties) {
  return 10 * properties.major + properties.minor;
}

std::string why_unfit(const cudaDeviceProp& properties) {
  return fmt::format(
      "this build has no code for the {0}, which is an sm_{1}. Build it with "
      "-DCMAKE_CUDA_ARCHITECTURES={1}",
      properties.name, capability_of(properties));
}

CoreSet cores_near_gpu(int ordinal) {
  std::array<char, 32> address{};
  check(cudaDeviceGetPCIBusId(address.data(), address.size(), ordinal), "to describe the GPU");
  return cores_near(address.data());
}

/// Of a copy or a fill of several rows in one call.
constexpr std::size_t widest_pitch = 2 * GiB - 1;

void copy_by_engine(cudaStream_t stream, const Directed& copy) {
  const Block& block = copy.block;
  if (block.rows == 1 || std::max(block.near.row, block.far.row) > widest_pitch) {
    return for_each_row(block, [&](std::size_t to, std::size_t from) {
      check(cudaMemcpyAsync(copy.to + to, copy.from + from, block.width, cudaMemcpyDefault, stream),
            "to copy");
    });
  }
  for (std::size_t plane = 0; plane < block.planes; ++plane) {
    check(cudaMemcpy2DAsync(copy.to + plane * block.near.plane, block.near.row,
                            copy.from + plane * block.far.plane, block.far.row, block.width,
                            block.rows, cudaMemcpyDefault, stream),
          "to copy");
  }
}

/// Times stretches of a stream on the GPU itself.
class Stopwatch {
 public:
  /// Begins a stretch, or ends the one that is begun.
  void mark(cudaStream_t stream) {
    if (used_ == marks_.size()) {
      cudaEvent_t event = nullptr;
      check(cudaEventCreate(&event), "to make an event");
      marks_.emplace_back(event, &cudaEventDestroy);
    }
    check(cudaEventRecord(marks_[used_++].get(), stream), "on the GPU");
  }

  /// Of each stretch since the last call. They must be done.
  std::vector<double> take_seconds() {
    std::vector<double> seconds(std::exchange(used_, 0) / 2);
    for (std::size_t i = 0; i < seconds.size(); ++i) {
      float milliseconds = 0;
      check(cudaEventElapsedTime(&milliseconds, marks_[2 * i].get(), marks_[2 * i + 1].get()),
            "on the GPU");
      seconds[i] = 1e-3 * milliseconds;
    }
    return seconds;
  }

 private:
  std::vector<Event> marks_;
  std::size_t used_ = 0;
};

class CudaDevice final : public Device {
 public:
  CudaDevice(int ordinal, const cudaDeviceProp& properties)
      : rings_(ordinal),
        multiprocessors_(properties.multiProcessorCount),
        shared_bytes_(properties.sharedMemPerBlockOptin) {
    const double peak_rate = 2e3 * attribute(cudaDevAttrMemoryClockRate, ordinal) *
                             attribute(cudaDevAttrGlobalMemoryBusWidth, ordinal) / 8;
    facts_ = gpu_facts(properties.name,
                       {peak_rate, multiprocessors_, 1e3 * attribute(cudaDevAttrClockRate, ordinal),
                        fp32_lanes(capability_of(properties)) /
                            attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, ordinal),
                        static_cast<int>(shared_bytes_)});
    facts_.granularity = rings_.granularity();
    facts_.near = cores_near_gpu(ordinal);
    kernels_reach_host_ = attribute(cudaDevAttrCanUseHostPointerForRegisteredMem, ordinal) != 0;
    int lowest = 0;
    int highest = 0;
    check(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "to describe the GPU");
    for (const Queue queue : {Queue::up, Queue::compute, Queue::down, Queue::within}) {
      // Copy kernels are small, and the big ones wait for them.
      cudaStream_t stream = nullptr;
      check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking,
                                         queue == Queue::compute ? lowest : highest),
            "to make a stream");
      line(queue).stream.reset(stream);
    }
  }

  ~CudaDevice() override {
    const InContext ours(context_);
    activity_.reset();
    block_logs_.reset();
    for (Line& each : lines_) each = {};
    spare_events_.clear();
    busy_watch_ = {};
    launch_watch_ = {};
  }

  [[nodiscard]] const DeviceFacts& facts() const override { return facts_; }

  DeviceMemory allocate(std::size_t bytes, bool ring) override {
    const InContext ours(context_);
    if (ring) return rings_.allocate(bytes);
    void* memory = nullptr;
    const cudaError_t status = cudaMalloc(&memory, bytes);
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      return nullptr;
    }
    check(status, "to allocate");
    return {static_cast<std::byte*>(memory), [context = context_](std::byte* start) {
              const InContext its(context);
              cudaFree(start);
            }};
  }

  void pin(std::byte* memory, std::size_t bytes) override {
    const InContext ours(context_);
    check(cudaHostRegister(memory, bytes, cudaHostRegisterMapped),
          "to pin host memory (lower --host-memory)");
  }
  void unpin(std::byte* memory) noexcept override {
    const InContext ours(context_);
    cudaHostUnregister(memory);
  }

  void copy(Queue queue, const Block& block, std::byte* near, std::byte* far,
            Toward toward) override {
    const InContext ours(context_);
    const Intent intent = intent_on(queue, "copy", block.bytes());
    const Directed copy({block, near, far}, toward);
    // The copy engines are slow on short rows, and take one call for each plane.
    const bool bitty = (block.rows > 1 && block.width < 512) ||
                       (block.planes > 1 && block.width * block.rows < 256 * KiB);
    if (!kernels_reach_host_ || !bitty) return copy_by_engine(busy(queue), copy);
    cudaGetLastError();
    launch_copy(busy(queue), copy);
    check(cudaGetLastError(), "to copy");
  }

  void fill(Queue queue, const Block& block, std::byte* near, std::uint8_t value) override {
    const InContext ours(context_);
    const Intent intent = intent_on(queue, "fill", block.bytes());
    if (block.rows > 1 && block.near.row <= widest_pitch) {
      return check(
          cudaMemset2DAsync(near, block.near.row, value, block.width, block.rows, busy(queue)),
          "to clear memory");
    }
    for_each_row(block, [&](std::size_t row, std::size_t /*far*/) {
      check(cudaMemsetAsync(near + row, value, block.width, busy(queue)), "to clear memory");
    });
  }

  void copy_many(Queue queue, std::vector<Copy> copies, Toward toward) override {
    // A copy engine idles for some microseconds between two copies, so a kernel is faster at many
    // short uploads. With more blocks, its requests would hold up the downloads.
    constexpr int uploading_blocks = 12;
    const bool by_kernel =
        queue == Queue::up && kernels_reach_host_ && copies.size() >= most_copies_at_once;
    if (queue != Queue::within && !by_kernel) {
      for (const Copy& each : copies) copy(queue, each.block, each.near, each.far, toward);
      return;
    }
    const InContext ours(context_);
    cudaGetLastError();
    for (std::size_t at = 0; at < copies.size(); at += most_copies_at_once) {
      const auto some =
          std::span(copies).subspan(at, std::min(most_copies_at_once, copies.size() - at));
      const Intent intent = intent_on(queue, "copy", copied_bytes(some));
      // So few blocks nearly fill the memory's bandwidth, and leave room for a kernel beside them.
      launch_copies(busy(queue), some, toward,
                    queue == Queue::within ? multiprocessors_ : uploading_blocks);
    }
    check(cudaGetLastError(), "to copy");
  }

  void copy_now(const Copy& copy, Toward toward) override {
    const InContext ours(context_);
    const Intent intent =
        intent_on(toward == Toward::far ? Queue::up : Queue::down, "copy", copy.block.bytes());
    copy_by_engine(cudaStreamPerThread, {copy, toward});
    check(cudaStreamSynchronize(cudaStreamPerThread), "to copy");
  }

  void launch(const LaunchLabel& label, std::function<void(const Processor&)> work) override {
    const InContext ours(context_);
    const std::string name = label.text();
    const NamedRange range(name);
    const Intent intent(SpanKind::kernel, "compute", name, label.bytes);
    cudaStream_t stream = busy(Queue::compute);
    cudaGetLastError();  // An error that the program has left standing is not this launch's.
    if (label.timed) launch_watch_.mark(stream);
    work({.stream = stream,
          .multiprocessors = multiprocessors_,
          .shared_bytes = shared_bytes_,
          .block_logs = block_logs_ ? block_logs_->for_launch(*label.name, stream) : nullptr});
    check(cudaGetLastError(), "to launch a kernel");
    if (label.timed) launch_watch_.mark(stream);
  }

  void fill_edges(const EdgeFill& fill) override {
    const std::string name = "fill edges";
    launch({&name}, [&](const Processor& gpu) { launch_edge_fill(gpu.stream, fill); });
  }

  void visit_points(const LaunchLabel& label, const PointVisit& visit) override {
    launch(label, [&](const Processor& gpu) { launch_point_visit(gpu.stream, visit); });
  }

  void transpose(const LaunchLabel& label, const Transposition& copy) override {
    launch(label, [&](const Processor& gpu) { launch_transposition(gpu, copy); });
  }

  void set_busy(bool /*busy*/) override {
    const InContext ours(context_);
    busy_watch_.mark(busy(Queue::compute));
  }

  double take_busy_seconds() override {
    const InContext ours(context_);
    const std::vector<double> stretches = busy_watch_.take_seconds();
    return std::reduce(stretches.begin(), stretches.end());
  }

  std::vector<double> take_launch_seconds() override {
    const InContext ours(context_);
    return launch_watch_.take_seconds();
  }

  Ticket ticket(Queue queue) override {
    const InContext ours(context_);
    Line& chosen = line(queue);
    if (std::exchange(chosen.unmarked_work, false)) {
      if (spare_events_.empty()) {
        cudaEvent_t event = nullptr;
        check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "to make an event");
        spare_events_.emplace_back(event, &cudaEventDestroy);
      }
      chosen.pending.push_back(std::move(spare_events_.back()));
      spare_events_.pop_back();
      check(cudaEventRecord(chosen.pending.back().get(), chosen.stream.get()), "on the GPU");
    }
    return {queue, chosen.finished + chosen.pending.size()};
  }

  void wait(Queue queue, Ticket ticket) override {
    const InContext ours(context_);
    const Line& other = line(ticket.queue);
    if (ticket.number <= other.finished) return;
    check(cudaStreamWaitEvent(busy(queue), other.pending[ticket.number - other.finished - 1].get()),
          "on the GPU");
  }

  bool done(Ticket ticket) override {
    const InContext ours(context_);
    Line& chosen = line(ticket.queue);
    while (chosen.finished < ticket.number) {
      const cudaError_t status = cudaEventQuery(chosen.pending.front().get());
      if (status == cudaErrorNotReady) return false;
      check(status, "on the GPU");
      spare_events_.push_back(std::move(chosen.pending.front()));
      chosen.pending.pop_front();
      ++chosen.finished;
    }
    return true;
  }

  void await_program() override {
    const InContext ours(context_);
    check(cudaDeviceSynchronize(), "in the program's own work on the GPU");
  }

  void abandon() noexcept override {
    const InContext ours(context_);
    for (const Line& each : lines_) cudaStreamSynchronize(each.stream.get());
  }

  std::optional<std::string> start_trace(Recorder& recorder, const std::string& blocks) override {
    const InContext ours(context_);
    recorder_ = &recorder;
    if (!blocks.empty()) block_logs_.emplace(blocks);
    try {
      activity_ = record_gpu_activity(recorder, false);
    } catch (const DeviceError& error) {
      recorder.fact("blind", {});
      return fmt::format("The trace has no kernels or copies of the GPU: {}.", error.what());
    }
    return std::nullopt;
  }

  void stop_trace(bool answers) override {
    const InContext ours(context_);
    if (answers) abandon();
    activity_.reset();
    if (!answers || !block_logs_) return;
    block_logs_->write_to(*recorder_);
    block_logs_.reset();
  }

 private:
  static Intent intent_on(Queue queue, std::string_view name, std::size_t bytes) {
    const auto index = static_cast<std::size_t>(queue);
    return {queue_spans[index], queue_names[index], name, bytes};
  }

  struct Line {
    Stream stream{nullptr, &cudaStreamDestroy};
    std::deque<Event> pending;
    std::uint64_t finished = 0;
    bool unmarked_work = false;
  };

  Line& line(Queue queue) { return lines_[static_cast<std::size_t>(queue)]; }

  /// The stream of a queue that is about to get work.
  cudaStream_t busy(Queue queue) {
    line(queue).unmarked_work = true;
    return line(queue).stream.get();
  }

  CUcontext context_ = current_context();
  RingMapper rings_;
  int multiprocessors_;
  std::size_t shared_bytes_;
  bool kernels_reach_host_ = false;
  DeviceFacts facts_;
  std::array<Line, queue_count> lines_;
  std::vector<Event> spare_events_;
  Stopwatch busy_watch_;
  Stopwatch launch_watch_;
  std::shared_ptr<void> activity_;
  std::optional<GpuBlockLogs> block_logs_;
};

}  // namespace

GpuCensus count_gpus() {
  GpuCensus census;
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess || count == 0) {
    cudaGetLastError();
    int driver = 0;
    cudaDriverGetVersion(&driver);
    census.why_none = driver == 0 ? "no NVIDIA driver is installed" : cudaGetErrorString(status);
    return census;
  }
  int current = -1;
  if (current_context() != nullptr) check(cudaGetDevice(&current), "to find the program's GPU");
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, ordinal), "to describe the GPU");
    if (capability_of(properties) < least_capability()) {
      census.why_none = why_unfit(properties);
      census.passed_over = true;
      if (ordinal == current) return {.why_none = census.why_none, .passed_over = true};
      continue;
    }
    if (ordinal == current) census.current = static_cast<int>(census.gpus.size());
    GpuCensus::Gpu& gpu = census.gpus.emplace_back();
    std::ranges::copy(properties.uuid.bytes, gpu.uuid.begin());
    gpu.near = cores_near_gpu(ordinal);
    gpu.ordinal = ordinal;
  }
  return census;
}

std::unique_ptr<Device> open_gpu(int ordinal) {
  if (current_context() == nullptr)
    check(cudaSetDevice(ordinal), fmt::format("to open GPU {}", ordinal).c_str());
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, ordinal), "to describe the GPU");
  if (const cudaError_t status = load_kernels(); status != cudaSuccess) {
    cudaGetLastError();
    if (status == cudaErrorMemoryAllocation) check(status, "to load its kernels");
    throw DeviceError(fmt::format("{} ({}).", why_unfit(properties), cudaGetErrorString(status)));
  }
  return std::make_unique<CudaDevice>(ordinal, properties);
}

std::size_t free_gpu_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "to describe the GPU");
  return free;
}

void keeping_context(void (*work)()) {
  CUcontext before = current_context();
  work();
  if (current_context() != before) set_context(before);
}

std::optional<int> gpu_holding(const void* pointer) {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver == nullptr) return std::nullopt;
  dlclose(driver);
  cudaPointerAttributes attributes{};
  if (cudaPointerGetAttributes(&attributes, pointer) != cudaSuccess) cudaGetLastError();
  return attributes.type == cudaMemoryTypeDevice ? std::optional(attributes.device) : std::nullopt;
}

}  // namespace spillway::detail
