#include "runtime/resources.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "base/box.hpp"
#include "base/hash.hpp"
#include "base/machine.hpp"
#include "base/text.hpp"
#include "device/cpu/cpu_device.hpp"
#include "device/cuda/cuda_device.hpp"

namespace spillway::detail {
namespace {

// Shares of what is free that a rank takes unless told otherwise. The CPU device's memory is the
// host's too.
constexpr double gpu_share = 0.92;
constexpr double host_share_beside_gpu = 0.85;
constexpr double cpu_device_share = 0.45;
constexpr double host_share_beside_cpu = 0.35;

/// What the ranks of a node tell each other.
struct Neighbour {
  CoreSet cores;
  std::array<char, 16> gpu{};
  std::uint64_t gpu_free = 0;
};

class Surveyor {
 public:
  /// The ranks of a part of the world cannot ask the others on their node, but the launcher knows.
  explicit Surveyor(Communicator& comm) : comm_(&comm), place_{comm.node_rank(), comm.node_size()} {
    const auto launched = launcher_place([](const char* name) { return std::getenv(name); });
    if (!comm.is_world() && launched && launched->ranks > place_.ranks) place_ = *launched;
  }

  void open_device(const Options& given) {
    const Options& options = setup_.options = given.with_environment();
    if (options.transport == Transport::nccl) {
      throw UsageError(
          "--transport nccl: this version moves ghost cells with MPI only. Use auto or mpi.");
    }
    info().host = host_name();
    info().transport = "mpi";
    info().scratch = choose_scratch_folder(options.scratch);
    allowance_ = read_allowance();
    me_.cores = allowed_cores();
    if (options.device == DeviceKind::cpu) return;

    const GpuCensus gpus = count_gpus();
    if (gpus.count == 0) {
      if (options.device != DeviceKind::cuda) return;
      throw DeviceError(concat("--device cuda: there is no GPU to use (", gpus.why_none, ")"));
    }
    OpenGpu gpu = open_gpu(place_.rank % gpus.count);
    info().gpu = gpu.ordinal;
    // A rank that is shown one GPU by name may well have it to itself.
    if (has_outsiders() && (gpus.count > 1 || std::getenv("CUDA_VISIBLE_DEVICES") == nullptr)) {
      ranks_per_gpu_ = divide_up(place_.ranks, gpus.count);
    }
    setup_.device = std::move(gpu.device);
    me_.gpu = gpu.uuid;
    me_.gpu_free = gpu.free_bytes;
  }

  void meet_neighbours() { neighbours_ = comm_->gather_on_node(me_); }

  void divide_node() {
    choose_threads();
    if (!setup_.device) setup_.device = make_cpu_device(info().threads, setup_.options.shuffle);
    const DeviceFacts& facts = setup_.device->facts();
    info().device = facts.kind;
    info().device_name = facts.name;
    choose_budgets();
    setup_.mine = {.device_bytes = info().device_budget,
                   .host_bytes = info().host_budget,
                   .granularity = facts.granularity,
                   .device_rate = facts.memory_rate,
                   .operation_rate = facts.operation_rate,
                   .bus_rate = facts.bus_rate,
                   .disk_rate = 1.5e9,
                   .network_rate = 4e9,
                   .launch_seconds = facts.launch_seconds,
                   .tile_planes = setup_.options.tile_planes,
                   .pass_launches = setup_.options.pass_launches};
  }

  Setup compare_ranks() && {
    const plan::Machine& mine = setup_.mine;
    const Word gpu = info().gpu >= 0 ? 1 : 0;
    const Word tuning = Hash()
                            .add(mine.tile_planes ? 1 : 0)
                            .add(mine.tile_planes.value_or(0))
                            .add(mine.pass_launches.value_or(0))
                            .value();
    // The largest of each; a complement gives the least.
    std::array<Word, 9> most{~mine.device_bytes,
                             ~mine.host_bytes,
                             mine.granularity,
                             static_cast<Word>(mine.device_rate),
                             gpu,
                             ~gpu,
                             tuning,
                             ~tuning,
                             static_cast<Word>(mine.operation_rate)};
    comm_->combine(most, Combine::max);
    if (most[4] != ~most[5]) {
      throw DeviceError(
          "some ranks have a GPU and some do not, and the two round differently.\n"
          "Pass --device cuda to see which lack one, or --device cpu.");
    }
    if (most[6] != ~most[7]) {
      throw UsageError("--tile-planes or --pass-launches differs between ranks");
    }
    setup_.weakest = mine;
    setup_.weakest.device_bytes = ~most[0];
    setup_.weakest.host_bytes = ~most[1];
    setup_.weakest.granularity = most[2];
    setup_.weakest.device_rate = static_cast<double>(most[3]);
    setup_.weakest.operation_rate = static_cast<double>(most[8]);
    return std::move(setup_);
  }

 private:
  RankInfo& info() { return setup_.info; }

  [[nodiscard]] bool has_outsiders() const { return place_.ranks > comm_->node_size(); }

  void choose_threads() {
    CoreSet used;
    int sharers = 0;
    for (const Neighbour& other : neighbours_) {
      used |= other.cores;
      sharers += (other.cores & me_.cores).any() ? 1 : 0;
    }
    const auto online = static_cast<std::size_t>(sysconf(_SC_NPROCESSORS_ONLN));
    if (has_outsiders() && me_.cores.count() == online) sharers = place_.ranks;
    double cores = static_cast<double>(me_.cores.count()) / std::max(sharers, 1);
    if (allowance_.cores) {
      cores = std::min(cores, std::ceil(*allowance_.cores / place_.ranks));
    }
    info().threads = setup_.options.threads.value_or(std::max(static_cast<int>(cores), 1));
    info().cores = describe(me_.cores);
    if (me_.cores.count() <= 2 && !has_outsiders() && 2 * used.count() <= online && online > 2) {
      setup_.warnings.push_back(concat(
          "this rank is bound to core ", info().cores, " of ", online,
          ", which slows files and CPU kernels. Pass --bind-to none to mpirun, or --cpus-per-task "
          "to srun."));
    }
  }

  std::uint64_t budget(const std::optional<Budget>& wanted, std::uint64_t available, double share,
                       std::string_view flag) {
    if (!wanted) return static_cast<std::uint64_t>(share * static_cast<double>(available));
    const std::uint64_t bytes = wanted->bytes_of(available);
    if (bytes <= available) return bytes;
    const auto lowered = static_cast<std::uint64_t>(share * static_cast<double>(available));
    setup_.warnings.push_back(concat(flag, " is ", format_bytes(bytes), ", but only ",
                                     format_bytes(available), " is free for this rank; using ",
                                     format_bytes(lowered), '.'));
    return lowered;
  }

  void choose_budgets() {
    const bool gpu = info().gpu >= 0;
    const std::uint64_t host_free = allowance_.memory / comm_->node_size();
    std::uint64_t device_free = host_free;
    // Unless told, a rank leaves their shares to the ranks that are outside the runtime.
    const double of_node = static_cast<double>(comm_->node_size()) / place_.ranks;
    double of_device = cpu_device_share * of_node;
    if (gpu) {
      std::uint64_t sharers = 0;
      device_free = me_.gpu_free;
      for (const Neighbour& other : neighbours_) {
        if (other.gpu != me_.gpu) continue;
        ++sharers;
        device_free = std::min(device_free, other.gpu_free);
      }
      of_device = gpu_share * std::min(static_cast<double>(sharers) / ranks_per_gpu_, 1.0);
      if (sharers > 1) {
        device_free /= sharers;
        setup_.warnings.push_back(concat(sharers,
                                         " ranks share one GPU and split its memory. "
                                         "One rank for each GPU is faster."));
      }
    }
    const Options& options = setup_.options;
    info().device_budget = budget(options.device_memory, device_free, of_device, "--device-memory");
    info().host_budget =
        budget(options.host_memory, host_free,
               of_node * (gpu ? host_share_beside_gpu : host_share_beside_cpu), "--host-memory");
    if (info().host_budget < HostPool::least_budget) {
      throw BudgetError(concat("the host budget is ", format_bytes(info().host_budget),
                               ", but at least ", format_bytes(HostPool::least_budget),
                               " is needed.\nRaise --host-memory."));
    }
  }

  Communicator* comm_;
  NodePlace place_;
  int ranks_per_gpu_ = 1;
  Setup setup_;
  Allowance allowance_;
  Neighbour me_;
  std::vector<Neighbour> neighbours_;
};

}  // namespace

Setup set_up(Communicator& comm, const Options& given) {
  Surveyor surveyor(comm);
  comm.together("open the device", [&] { surveyor.open_device(given); });
  surveyor.meet_neighbours();
  comm.together("divide the node", [&] { surveyor.divide_node(); });
  return std::move(surveyor).compare_ranks();
}

Resources::Resources(Communicator& ranks, Setup setup)
    : Setup(std::move(setup)),
      comm(ranks),
      log(ranks.rank() == 0 ? options.log.value_or(LogLevel::warning) : LogLevel::quiet),
      io(std::max(info.threads, 4)),  // These threads mostly wait for disks.
      device_pool(*device, info.device_budget),
      host(*device, io, info.host_budget, HostPool::page_bytes_for(weakest.host_bytes),
           options.shuffle.has_value()),
      scratch(info.scratch, host.page_bytes()) {
  log.info(concat(comm.size(), comm.size() == 1 ? " rank on " : " ranks on ",
                  info.device == DeviceKind::cuda ? "cuda (" : "cpu (", info.device_name, "), ",
                  info.threads, info.threads == 1 ? " thread, " : " threads, ",
                  format_bytes(weakest.device_bytes), " of device and ",
                  format_bytes(weakest.host_bytes), " of host memory",
                  comm.size() > 1 ? " each" : ""));
  for (const std::string& warning : warnings) log.warning(warning);
}

}  // namespace spillway::detail
