// CUPTI is loaded only when it is used, so that a program starts where it is missing.

#include "device/cuda/activity.hpp"

#include <cupti.h>
#include <cxxabi.h>
#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <set>
#include <unordered_map>
#include <utility>

#include "device/cuda/occupancy.hpp"
#include "spillway/error.hpp"

namespace spillway::detail {
namespace {

void* find_in_cupti(const char* name) {
  static void* const library = [] {
    void* found = dlopen(("libcupti.so." + std::to_string(CUDA_VERSION / 1000)).c_str(), RTLD_LAZY);
    return found != nullptr ? found : dlopen(SPILLWAY_CUPTI_LIBRARY, RTLD_LAZY);
  }();
  void* address = library != nullptr ? dlsym(library, name) : nullptr;
  if (address == nullptr) throw DeviceError("CUPTI, a part of the CUDA Toolkit, cannot be loaded");
  return address;
}

#define SPILLWAY_CUPTI(name) reinterpret_cast<decltype(&(name))>(find_in_cupti(#name))

void check_cupti(CUptiResult status) {
  if (status == CUPTI_SUCCESS) return;
  const char* words = "an unknown error";
  SPILLWAY_CUPTI(cuptiGetResultString)(status, &words);
  throw DeviceError(std::string("CUPTI says ") + words + "; another profiler may be using it");
}

// The plain kind for kernels would run them one at a time.
constexpr std::array activity_kinds{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                    CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
                                    CUPTI_ACTIVITY_KIND_MEMSET};

/// Without its parameters and namespaces, which can take kilobytes.
std::string readable_name(const char* symbol) {
  const std::unique_ptr<char, void (*)(void*)> full(
      abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), &std::free);
  std::string_view rest = full ? full.get() : symbol;
  if (rest.starts_with("void ")) rest.remove_prefix(5);
  constexpr std::string_view nameless = "(anonymous namespace)::";
  std::string name;
  for (int depth = 0; !rest.empty();) {
    if (rest.starts_with(nameless)) {
      rest.remove_prefix(nameless.size());
    } else if (rest.starts_with("::")) {
      name.erase(name.find_last_of(" <>(),*&{}") + 1);
      rest.remove_prefix(2);
    } else {
      if (rest[0] == '(' && depth == 0) break;
      if (name.size() == 160) return name + "...";
      depth += (rest[0] == '<' ? 1 : 0) - (rest[0] == '>' ? 1 : 0);
      name += rest[0];
      rest.remove_prefix(1);
    }
  }
  return name;
}

std::string three_numbers(int x, int y, int z) {
  return std::to_string(x) + " x " + std::to_string(y) + " x " + std::to_string(z);
}

/// Turns CUPTI's records into spans. Its callbacks have no room for a pointer, so there is one.
class Listener {
 public:
  /// Never destroyed: CUPTI may call while the process exits.
  static Listener& get() {
    static auto* const only = new Listener;
    return *only;
  }

  void start(Recorder& recorder, bool with_calls) {
    CUpti_SubscriberHandle subscriber = nullptr;  // There can be only one in a process.
    check_cupti(SPILLWAY_CUPTI(cuptiSubscribe)(&subscriber, &on_call, nullptr));
    subscriber_ = subscriber;
    {
      const std::scoped_lock lock(mutex_);
      recorder_ = &recorder;
      with_calls_ = with_calls;
    }
    try {
      listen();
    } catch (const DeviceError&) {
      stop();
      throw;
    }
    recorder.before_writing([] { SPILLWAY_CUPTI(cuptiActivityFlushAll)(0); });
  }

  void stop() {
    recorder_->before_writing({});
    SPILLWAY_CUPTI(cuptiActivityFlushAll)(0);
    for (const CUpti_ActivityKind kind : activity_kinds) SPILLWAY_CUPTI(cuptiActivityDisable)(kind);
    SPILLWAY_CUPTI(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    SPILLWAY_CUPTI(cuptiUnsubscribe)(subscriber_);
    std::size_t dropped = 0;
    SPILLWAY_CUPTI(cuptiActivityGetNumDroppedRecords)(nullptr, 0, &dropped);
    const std::scoped_lock lock(mutex_);
    if (dropped > 0) {
      const std::string text = "CUPTI has lost " + std::to_string(dropped) + " kernels or copies.";
      recorder_->fact("note", Details().text("text", text));
    }
    recorder_ = nullptr;
    described_.clear();
  }

 private:
  static constexpr std::size_t buffer_bytes = 1U << 19U;

  /// More calls than a GPU's queues and CUPTI's buffers hold.
  static constexpr std::size_t most_purposes = 1U << 16U;

  struct Purpose {
    SpanKind kind;
    std::string_view lane;
    std::string name;
    std::uint64_t bytes;
  };

  void listen() {
    const auto is_wanted = [&](std::string_view name) {
      const auto begins = [&](const char* start) { return name.starts_with(start); };
      return std::ranges::any_of(std::array{"cuLaunch", "cuMemcpy", "cuMemset", "cuGraphLaunch"},
                                 begins) ||
             (with_calls_ &&
              (name.find("Synchronize") != std::string_view::npos ||
               std::ranges::any_of(std::array{"cuMemAlloc", "cuMemFree", "cuMemHostAlloc",
                                              "cuMemHostRegister", "cuModuleLoad", "cuLibraryLoad"},
                                   begins)));
    };
    for (std::uint32_t id = 0; id < CUPTI_DRIVER_TRACE_CBID_SIZE; ++id) {
      const char* name = nullptr;
      if (SPILLWAY_CUPTI(cuptiGetCallbackName)(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) ==
              CUPTI_SUCCESS &&
          is_wanted(name)) {
        SPILLWAY_CUPTI(cuptiEnableCallback)(1, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API, id);
      }
    }
    check_cupti(SPILLWAY_CUPTI(cuptiActivityRegisterTimestampCallback)(
        [] { return static_cast<std::uint64_t>(Recorder::now()); }));
    check_cupti(SPILLWAY_CUPTI(cuptiActivityRegisterCallbacks)(&give_buffer, &take_buffer));
    for (const CUpti_ActivityKind kind : activity_kinds) {
      check_cupti(SPILLWAY_CUPTI(cuptiActivityEnable)(kind));
    }
  }

  static void on_call(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId /*id*/,
                      const void* data) {
    if (domain != CUPTI_CB_DOMAIN_DRIVER_API) return;
    const auto& call = *static_cast<const CUpti_CallbackData*>(data);
    Listener& self = get();
    std::call_once(self.asked_, [&] { self.gpus_ = read_gpu_limits(); });
    const std::scoped_lock lock(self.mutex_);
    if (self.recorder_ == nullptr) return;
    if (call.callbackSite == CUPTI_API_ENTER) {
      *call.correlationData = Recorder::now();
      if (Intent::current != nullptr) self.remember(call.correlationId, *Intent::current);
    } else if (self.with_calls_) {
      const std::string_view name = call.functionName;
      self.recorder_->span(SpanKind::call, {}, name.substr(0, name.find('_')),
                           static_cast<std::int64_t>(*call.correlationData), Recorder::now());
    }
  }

  void remember(std::uint32_t call, Intent& intent) {
    purposes_[call] = {intent.kind, intent.lane, std::string(intent.name),
                       std::exchange(intent.bytes, 0)};
    calls_.push_back(call);
    if (calls_.size() <= most_purposes) return;
    purposes_.erase(calls_.front());
    calls_.pop_front();
  }

  static void give_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
    *buffer = static_cast<std::uint8_t*>(std::calloc(buffer_bytes, 1));
    *size = *buffer != nullptr ? buffer_bytes : 0;
    *most_records = 0;
  }

  static void take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                          std::size_t /*size*/, std::size_t used) {
    const std::unique_ptr<std::uint8_t, void (*)(void*)> owner(buffer, &std::free);
    const auto next = SPILLWAY_CUPTI(cuptiActivityGetNextRecord);
    for (CUpti_Activity* record = nullptr; next(buffer, used, &record) == CUPTI_SUCCESS;) {
      const std::scoped_lock lock(get().mutex_);
      if (get().recorder_ != nullptr) get().take(*record);
    }
  }

  /// Later versions of these records only add to their ends.
  void take(const CUpti_Activity& record) {
    if (record.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
      take_kernel(reinterpret_cast<const CUpti_ActivityKernel9&>(record));
    } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
      take_copy(reinterpret_cast<const CUpti_ActivityMemcpy5&>(record));
    } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
      const auto& copy = reinterpret_cast<const CUpti_ActivityMemcpyPtoP4&>(record);
      add(copy, SpanKind::message, "copy between GPUs", Details().bytes(copy.bytes));
    } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMSET) {
      const auto& fill = reinterpret_cast<const CUpti_ActivityMemset4&>(record);
      add(fill, SpanKind::copy, "fill", Details().bytes(fill.bytes));
    }
  }

  void take_kernel(const CUpti_ActivityKernel9& kernel) {
    const char* symbol = kernel.name != nullptr ? kernel.name : "kernel";
    std::string& name = names_[symbol];
    if (name.empty()) name = readable_name(symbol);
    Details details;
    if (const auto known = purposes_.find(kernel.correlationId); known != purposes_.end()) {
      details.bytes(known->second.bytes).text("function", name);
    }
    details.text("grid", three_numbers(kernel.gridX, kernel.gridY, kernel.gridZ))
        .text("block", three_numbers(kernel.blockX, kernel.blockY, kernel.blockZ))
        .number("registers", kernel.registersPerThread)
        .number("shared_bytes", kernel.staticSharedMemory + kernel.dynamicSharedMemory);
    if (kernel.deviceId < gpus_.size()) {
      describe_occupancy(gpus_[kernel.deviceId],
                         {kernel.blockX * kernel.blockY * kernel.blockZ, kernel.registersPerThread,
                          kernel.staticSharedMemory, kernel.dynamicSharedMemory},
                         details);
    }
    add(kernel, name.starts_with("nccl") ? SpanKind::message : SpanKind::kernel, name, details);
  }

  void take_copy(const CUpti_ActivityMemcpy5& copy) {
    Details details;
    details.bytes(copy.bytes);
    if (copy.srcKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ||
        copy.dstKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE) {
      details.text("memory", "pageable");
    }
    if (copy.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD ||
        copy.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOA) {
      add(copy, SpanKind::upload, "upload", details);
    } else if (copy.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH ||
               copy.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_ATOH) {
      add(copy, SpanKind::download, "download", details);
    } else {
      add(copy, SpanKind::copy, "copy", details);
    }
  }

  template <class Record>
  void add(const Record& record, SpanKind kind, std::string_view name, const Details& details) {
    const auto start = static_cast<std::int64_t>(record.start);
    const auto end = static_cast<std::int64_t>(record.end);
    if (start == 0 || end < start) return;  // It had not finished.
    const std::uint32_t gpu = record.deviceId;
    if (gpu < gpus_.size() && described_.insert(gpu).second) describe(gpus_[gpu], start);
    if (const auto known = purposes_.find(record.correlationId); known != purposes_.end()) {
      const Purpose& purpose = known->second;
      return recorder_->span(
          kind == SpanKind::copy && purpose.kind == SpanKind::kernel ? kind : purpose.kind,
          purpose.lane, purpose.name, start, end, details);
    }
    recorder_->span(kind,
                    (gpus_.size() > 1 ? "GPU " + std::to_string(gpu) + " stream " : "stream ") +
                        std::to_string(record.streamId),
                    name, start, end, details);
  }

  void describe(const GpuLimits& gpu, std::int64_t time) {
    recorder_->fact("device",
                    Details()
                        .text("text", gpu.name)
                        .number("multiprocessors", gpu.properties.numSms)
                        .number("peak_bandwidth", gpu.peak_bandwidth),
                    time);
    if (described_.size() != 2) return;
    recorder_->fact(
        "note", Details().text("text", "A process has used several GPUs. They count as one here."),
        time);
  }

  CUpti_SubscriberHandle subscriber_ = nullptr;
  std::once_flag asked_;
  std::vector<GpuLimits> gpus_;

  std::mutex mutex_;
  Recorder* recorder_ = nullptr;
  bool with_calls_ = false;
  std::unordered_map<std::uint32_t, Purpose> purposes_;  ///< By the call that started the work.
  std::deque<std::uint32_t> calls_;
  std::unordered_map<std::string, std::string> names_;
  std::set<std::uint32_t> described_;
};

}  // namespace

std::shared_ptr<void> record_gpu_activity(Recorder& recorder, bool with_calls) {
  Listener::get().start(recorder, with_calls);
  return {&Listener::get(), [](Listener* listener) { listener->stop(); }};
}

}  // namespace spillway::detail
