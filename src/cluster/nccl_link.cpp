// NCCL is loaded only when it is used: it is large, and a program must start where it is missing.

#include "cluster/nccl_link.hpp"

#include <dlfcn.h>
#include <nccl.h>

#include <cstring>
#include <map>
#include <set>
#include <utility>

#include "base/patience.hpp"
#include "base/text.hpp"
#include "device/cuda/check.hpp"
#include "device/cuda/context.hpp"

namespace spillway::detail {
namespace {

struct Nccl {
  void* library = open();
  std::string missing = library == nullptr ? "libnccl.so.2 cannot be loaded" : "";

// NOLINTNEXTLINE(bugprone-macro-parentheses): `member` is a declarator.
#define SPILLWAY_NCCL_FUNCTION(member, name) decltype(&(name)) member = find<decltype(name)>(#name)
  SPILLWAY_NCCL_FUNCTION(get_version, ncclGetVersion);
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
    for (cudaEvent_t event : events_) cudaEventDestroy(event);
    if (stream_ != nullptr) cudaStreamDestroy(stream_);
    cudaFree(trial_);
  }

  /// NCCL connects two ranks at their first message, and may fail only then. So this tries a byte
  /// to and from each of `peers`.
  void connect(const ncclUniqueId& id, const std::set<int>& peers) {
    // Its kernels go before the blocks of the interior that are still waiting.
    int lowest = 0;
    int highest = 0;
    check(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "to describe the GPU");
    check(cudaStreamCreateWithPriority(&stream_, cudaStreamNonBlocking, highest),
          "to make a stream");
    check(cudaMalloc(&trial_, 2 * peers.size()), "to allocate");
    std::vector<Parcel> sends;
    std::vector<Parcel> receives;
    for (auto* next = static_cast<std::byte*>(trial_); const int peer : peers) {
      sends.push_back({peer, {next++, 1}});
      receives.push_back({peer, {next++, 1}});
    }
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    check_nccl(nccl().init_rank(&ranks_, comm_->size(), id, comm_->rank(), &config));
    start(sends, receives)->finish(*comm_);
  }

  std::unique_ptr<Delivery> start(std::span<const Parcel> sends,
                                  std::span<const Parcel> receives) override {
    return std::make_unique<Flight>(*this, sends, receives);
  }

 private:
  /// Each wave is one group of calls. It is over for a rank that sees the alarm.
  class Flight final : public Delivery {
   public:
    Flight(NcclLink& link, std::span<const Parcel> sends, std::span<const Parcel> receives)
        : link_(&link),
          slow_(link.comm_->slow_link),
          out_(*link.comm_, true),
          in_(*link.comm_, false) {
      // Only a wave with parcels gets a group: an empty one crashes NCCL 2.19 to 2.25.
      for (const Parcel& parcel : sends) waves_[parcel.wave].sends.push_back(parcel);
      for (const Parcel& parcel : receives) waves_[parcel.wave].receives.push_back(parcel);
      next_ = waves_.begin();
    }

    bool advance() override {
      if (waves_.empty()) return false;
      const InContext ours(link_->context_);
      try {
        if (link_->comm_->alarm_raised()) return give_up();
        if (link_->is_ready()) {
          const bool landed = land();
          if (post() || landed) {
            patience_.renew();
            return true;
          }
        }
        const double timeout = link_->comm_->timeout();
        if (!patience_.runs_out(timeout)) return false;
        throw DeviceError(
            fmt::format("NCCL has not got through in {:g} s.\n{}", timeout, nccl_advice));
      } catch (...) {
        give_up();
        throw;
      }
    }

    [[nodiscard]] int arrived() const override {
      return waves_.empty() ? all_waves : waves_.begin()->first;
    }
    [[nodiscard]] int sent() const override { return arrived(); }

   private:
    struct Wave {
      std::vector<Parcel> sends;
      std::vector<Parcel> receives;
      cudaEvent_t end = nullptr;
    };

    bool post() {
      if (next_ == waves_.end()) return false;
      std::size_t bytes = 0;
      for (const Parcel& parcel : next_->second.sends) bytes += parcel.bytes.size();
      if (!slow_.is_due(bytes)) return false;
      slow_.send(bytes);
      link_->post(next_->second.sends, next_->second.receives);
      unmarked_ = &next_++->second;
      return true;
    }

    /// NCCL must be ready, since only then is the last group on the stream.
    bool land() {
      if (unmarked_ != nullptr) std::exchange(unmarked_, nullptr)->end = link_->mark(marks_++);
      const Wave& first = waves_.begin()->second;
      if (first.end == nullptr) return false;
      const cudaError_t status = cudaEventQuery(first.end);
      if (status == cudaErrorNotReady) return false;
      check(status, "to exchange ghosts");
      for (const Parcel& parcel : first.sends) out_.note_passed(parcel.peer, parcel.bytes.size());
      for (const Parcel& parcel : first.receives) in_.note_passed(parcel.peer, parcel.bytes.size());
      waves_.erase(waves_.begin());
      return true;
    }

    bool give_up() {
      link_->drop();
      waves_.clear();
      return true;
    }

    NcclLink* link_;
    SlowLink slow_;
    Passages out_;
    Passages in_;
    Patience patience_;
    std::map<int, Wave> waves_;  ///< That have not landed.
    std::map<int, Wave>::iterator next_;
    Wave* unmarked_ = nullptr;
    std::size_t marks_ = 0;
  };

  /// False while NCCL's own thread still works on the last call.
  bool is_ready() {
    ncclResult_t state = ncclSuccess;
    check_nccl(nccl().async_error(ranks_, &state));
    check_nccl(state);
    return state == ncclSuccess;
  }

  void post(std::span<const Parcel> sends, std::span<const Parcel> receives) {
    check_nccl(nccl().group_start());
    ncclResult_t refusal = ncclSuccess;
    const auto add = [&](const auto& call, const Parcel& parcel) {
      const ncclResult_t status =
          call(parcel.bytes.data(), parcel.bytes.size(), ncclChar, parcel.peer, ranks_, stream_);
      if (status != ncclSuccess && status != ncclInProgress) refusal = status;
    };
    for (const Parcel& parcel : sends) add(nccl().send, parcel);
    for (const Parcel& parcel : receives) add(nccl().receive, parcel);
    check_nccl(nccl().group_end());
    check_nccl(refusal);
  }

  /// Puts its event of that `number` on the stream.
  cudaEvent_t mark(std::size_t number) {
    if (number == events_.size()) {
      cudaEvent_t event = nullptr;
      check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "to make an event");
      events_.push_back(event);
    }
    check(cudaEventRecord(events_[number], stream_), "to exchange ghosts");
    return events_[number];
  }

  /// Unlike ncclCommDestroy, this waits for no other rank.
  void drop() {
    if (ranks_ != nullptr) nccl().abort(ranks_);
    ranks_ = nullptr;
  }

  Communicator* comm_;
  CUcontext context_ = current_context();
  cudaStream_t stream_ = nullptr;
  std::vector<cudaEvent_t> events_;
  void* trial_ = nullptr;
  ncclComm_t ranks_ = nullptr;
};

/// Each way of connecting is among these: all the ranks of the node, and the next on either side.
std::set<int> peers_to_try(Communicator& comm) {
  const std::vector<int> on_node = comm.gather_values(comm.rank(), true);
  std::set<int> peers(on_node.begin(), on_node.end());
  peers.insert({(comm.rank() + 1) % comm.size(), (comm.rank() + comm.size() - 1) % comm.size()});
  if (comm.size() > 1) peers.erase(comm.rank());
  return peers;
}

}  // namespace

std::optional<std::string> nccl_flaw() {
  constexpr int first_sound_version = 22400;
  int version = 0;
  if (nccl().get_version(&version) != ncclSuccess || version >= first_sound_version) return {};
  return fmt::format(
      "NCCL {}.{} opens a context on the first GPU from every rank of a node, which leaves that "
      "GPU "
      "less memory. NCCL 2.24 does not.",
      version / 10000, version / 100 % 100);
}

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
  const std::set<int> peers = peers_to_try(comm);
  comm.together_with_alarm("start NCCL", [&] { link->connect(id, peers); });
  return link;
}

}  // namespace spillway::detail
