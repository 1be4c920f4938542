// NCCL is loaded only when it is used: it is large, and a program must start where it is missing.

#include "cluster/nccl_link.hpp"

#include <dlfcn.h>
#include <nccl.h>

#include <cstring>

#include "base/backoff.hpp"
#include "base/patience.hpp"
#include "base/text.hpp"
#include "comm/messages.hpp"
#include "device/cuda/check.hpp"
#include "device/cuda/context.hpp"

namespace spillway::detail {
namespace {

struct Nccl {
  void* library = open();
  std::string missing = library == nullptr ? "libnccl.so.2 cannot be loaded" : "";

// NOLINTNEXTLINE(bugprone-macro-parentheses): `member` is a declarator.
#define SPILLWAY_NCCL_FUNCTION(member, name) decltype(&(name)) member = find<decltype(name)>(#name)
  SPILLWAY_NCCL_FUNCTION(get_unique_id, ncclGetUniqueId);
  SPILLWAY_NCCL_FUNCTION(init_rank, ncclCommInitRankConfig);
  SPILLWAY_NCCL_FUNCTION(async_error, ncclCommGetAsyncError);
  SPILLWAY_NCCL_FUNCTION(abort, ncclCommAbort);
  SPILLWAY_NCCL_FUNCTION(error_string, ncclGetErrorString);
  SPILLWAY_NCCL_FUNCTION(group_start, ncclGroupStart);
  SPILLWAY_NCCL_FUNCTION(group_end, ncclGroupEnd);
  SPILLWAY_NCCL_FUNCTION(send, ncclSend);
  SPILLWAY_NCCL_FUNCTION(receive, ncclRecv);

  static void* open() {
    void* found = dlopen("libnccl.so.2", RTLD_LAZY);
    return found != nullptr ? found : dlopen(SPILLWAY_NCCL_LIBRARY, RTLD_LAZY);
  }

  template <class Function>
  Function* find(const char* name) {
    void* address = library != nullptr ? dlsym(library, name) : nullptr;
    if (address == nullptr && missing.empty())
      missing = fmt::format("NCCL is too old to have {}", name);
    return reinterpret_cast<Function*>(address);
  }
};

const Nccl& nccl() {
  static const Nccl loaded;
  return loaded;
}

constexpr const char* nccl_advice =
    "NCCL_DEBUG=WARN says more, and --transport mpi does without it.";

void check_nccl(ncclResult_t status) {
  if (status == ncclSuccess || status == ncclInProgress) return;
  throw DeviceError(fmt::format("NCCL failed: {}.\n{}", nccl().error_string(status), nccl_advice));
}

/// No call blocks, since NCCL does not report a peer that has died or failed.
class NcclLink final : public Link {
 public:
  explicit NcclLink(Communicator& comm) : comm_(&comm) {}

  ~NcclLink() override {
    const InContext ours(context_);
    drop();
    if (stream_ != nullptr) cudaStreamDestroy(stream_);
  }

  void connect(const ncclUniqueId& id) {
    // Its kernels go before the blocks of the interior that are still waiting.
    int lowest = 0;
    int highest = 0;
    check(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "to describe the GPU");
    check(cudaStreamCreateWithPriority(&stream_, cudaStreamNonBlocking, highest),
          "to make a stream");
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    check_nccl(nccl().init_rank(&ranks_, comm_->size(), id, comm_->rank(), &config));
    await([] {});
  }

  void exchange(std::span<const Parcel> sends, std::span<const Parcel> receives,
                const std::function<void()>& meanwhile) override {
    const InContext ours(context_);
    Recorder* recorder = comm_->recorder.get();
    const Spanning span(recorder, SpanKind::wait, "exchange");
    const std::int64_t start = Recorder::now();
    try {
      check_nccl(nccl().group_start());
      ncclResult_t refusal = ncclSuccess;
      const auto post = [&](const auto& call, const Parcel& parcel) {
        const ncclResult_t status =
            call(parcel.bytes.data(), parcel.bytes.size(), ncclChar, parcel.peer, ranks_, stream_);
        if (status != ncclSuccess && status != ncclInProgress) refusal = status;
      };
      for (const Parcel& parcel : sends) post(nccl().send, parcel);
      for (const Parcel& parcel : receives) post(nccl().receive, parcel);
      check_nccl(nccl().group_end());
      check_nccl(refusal);
      await(meanwhile);
    } catch (...) {
      drop();
      throw;
    }
    if (recorder == nullptr) return;
    const std::int64_t end = Recorder::now();
    for (const bool sending : {true, false}) {
      for (const Parcel& parcel : sending ? sends : receives) {
        record_message(*recorder, sending, parcel.peer, parcel.bytes.size(), start, end);
      }
    }
  }

 private:
  /// Until NCCL has put its work on the stream, and the stream has done it.
  void await(const std::function<void()>& meanwhile) {
    Patience patience;
    for (const Backoff backoff; !comm_->alarm_raised(); backoff.pause()) {
      ncclResult_t state = ncclSuccess;
      check_nccl(nccl().async_error(ranks_, &state));
      check_nccl(state);
      if (state == ncclSuccess) {
        const cudaError_t status = cudaStreamQuery(stream_);
        if (status != cudaErrorNotReady) return check(status, "to exchange ghosts");
      }
      if (patience.runs_out(comm_->timeout())) {
        throw DeviceError(
            fmt::format("NCCL has not got through in {:g} s.\n{}", comm_->timeout(), nccl_advice));
      }
      meanwhile();
    }
    drop();
  }

  /// Unlike ncclCommDestroy, this waits for no other rank.
  void drop() {
    if (ranks_ != nullptr) nccl().abort(ranks_);
    ranks_ = nullptr;
  }

  Communicator* comm_;
  CUcontext context_ = current_context();
  cudaStream_t stream_ = nullptr;
  ncclComm_t ranks_ = nullptr;
};

}  // namespace

std::optional<std::string> why_no_nccl() {
  return nccl().missing.empty() ? std::nullopt : std::optional(nccl().missing);
}

std::unique_ptr<Link> make_nccl_link(Communicator& comm) {
  ncclUniqueId id{};
  comm.together("load NCCL", [&] {
    if (const auto why = why_no_nccl()) throw DeviceError(*why);
    if (comm.rank() == 0) check_nccl(nccl().get_unique_id(&id));
  });
  std::memcpy(id.internal, comm.broadcast({id.internal, sizeof(id.internal)}).data(),
              sizeof(id.internal));
  auto link = std::make_unique<NcclLink>(comm);
  comm.together_with_alarm("start NCCL", [&] { link->connect(id); });
  return link;
}

}  // namespace spillway::detail
