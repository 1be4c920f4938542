#include "cluster/setup.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <set>

#include "base/box.hpp"
#include "base/hash.hpp"
#include "base/machine.hpp"
#include "base/text.hpp"
#include "cluster/expectations.hpp"
#include "cluster/nccl_link.hpp"
#include "comm/placement.hpp"
#include "device/cpu/cpu_device.hpp"
#include "device/cuda/cuda_device.hpp"
#include "memory/host_pool.hpp"
#include "memory/scratch.hpp"
#include "spillway/error.hpp"

namespace spillway::detail {
namespace {

// Shares of what is free that a rank takes unless told otherwise. The CPU device's memory is the
// host's too.
constexpr double host_share_beside_gpu = 0.85;
constexpr double cpu_device_share = 0.45;
constexpr double host_share_beside_cpu = 0.35;

/// A GPU and NCCL may take long to start, however short the timeout is.
constexpr double seconds_to_start = 120;

/// These threads mostly wait for disks, so there may be more of them than cores.
constexpr int least_file_threads = 4;

/// What the ranks of a node tell each other before they choose their GPUs.
struct Neighbour {
  CoreSet cores;
  std::array<GpuCensus::Gpu, 64> gpus{};
  int count = 0;
  int given = -1;

  [[nodiscard]] Sight sight() const {
    Sight sight{cores, {}, given >= 0 ? std::optional(given) : std::nullopt};
    for (const GpuCensus::Gpu& gpu : std::span(gpus).first(count)) {
      sight.gpus.push_back({{gpu.uuid.begin(), gpu.uuid.end()}, gpu.near});
    }
    return sight;
  }
};

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

/// Under the launcher of another MPI, each process takes itself for the whole world.
void refuse_copies() {
  int world = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &world);
  const auto launched = launched_processes([](const char* name) { return std::getenv(name); });
  if (world > 1 || !launched || launched->count == 1) return;
  throw UsageError(fmt::format(
      "{} says that {} processes were started, but MPI sees this one alone, so each would run the "
      "whole job.\nUse the launcher of the MPI that the program was built with, or give srun that "
      "MPI's --mpi=pmix or --mpi=pmi2. If they are meant to be separate jobs, pass --alone.",
      launched->variable, launched->count));
}

/// A digest of the options that ranks must have alike.
Word digest_of(const Options& options) {
  Hash hash;
  hash.add(options.tile_planes.value_or(0)).add(options.pass_launches.value_or(0));
  hash.add(options.stream_axis.value_or(-1));
  hash.add(static_cast<int>(options.transport.value_or(Transport::automatic)));
  hash.add(std::bit_cast<Word>(options.timeout.value_or(0))).add(options.network.value_or(0));
  for (const double weight : options.weights.value_or(std::vector<double>{}))
    hash.add(std::bit_cast<Word>(weight));
  return hash.value();
}

/// The steps of starting a runtime, in the order that they stand in.
class Startup {
 public:
  /// The ranks of a part of the world cannot ask the others on their node, but the launcher knows.
  Startup(Communicator& comm, int dry_ranks)
      : comm_(&comm), dry_(dry_ranks > 0), place_{comm.node_rank(), comm.node_size()} {
    const auto launched = launcher_place([](const char* name) { return std::getenv(name); });
    if (!comm.is_world() && launched && launched->ranks > place_.ranks) place_ = *launched;
    setup_.planned_ranks = std::max(comm.size(), dry_ranks);
  }

  void read_options(const Options& given) {
    setup_.options = given.with_environment();
    check_weights(setup_.options, setup_.planned_ranks);
    if (setup_.options.stand_in.value_or(StandIn::off) != StandIn::off &&
        setup_.planned_ranks > 1) {
      throw UsageError("--stand-in is for a single rank, which it makes its own neighbour.");
    }
    if (setup_.options.alone != true) refuse_copies();
  }

  void start_watch() {
    const Word tuning = digest_of(setup_.options);
    std::array<Word, 2> most{tuning, ~tuning};
    comm_->combine(most, Combine::max);
    if (most[0] != ~most[1]) {
      throw UsageError(
          "--transport, --weights, --timeout, --network, --tile-planes, --stream-axis or "
          "--pass-launches differs between ranks");
    }
    const double timeout = setup_.options.timeout.value_or(0);
    if (timeout > 0) comm_->watch(std::max(timeout, seconds_to_start));
  }

  void look_around() {
    const Options& options = setup_.options;
    info().host = host_name();
    info().scratch = choose_scratch_folder(options.scratch);
    allowance_ = read_allowance();
    me_.cores = allowed_cores();
    if (options.device == DeviceKind::cpu) return;

    const GpuCensus census = count_gpus();
    if (census.gpus.empty()) {
      if (options.device == DeviceKind::cuda) {
        throw DeviceError(
            fmt::format("--device cuda: there is no GPU to use ({})", census.why_none));
      }
      if (census.passed_over) info().warnings.push_back("running on the CPU: " + census.why_none);
      return;
    }
    me_.count = static_cast<int>(std::min(census.gpus.size(), me_.gpus.size()));
    std::copy_n(census.gpus.begin(), me_.count, me_.gpus.begin());
    me_.given = census.current.value_or(has_outsiders() ? place_.rank % me_.count : -1);
    // A rank that is shown one GPU by name may well have it to itself.
    if (has_outsiders() && (me_.count > 1 || !is_set("CUDA_VISIBLE_DEVICES"))) {
      ranks_per_gpu_ = divide_up(place_.ranks, me_.count);
    }
  }

  void meet_neighbours() {
    for (const Neighbour& other : comm_->gather_values(me_, true)) sights_.push_back(other.sight());
    placements_ = place_ranks(sights_);
  }

  void open_device() {
    if (mine().gpu < 0) return;
    info().gpu = me_.gpus[mine().gpu].ordinal;
    setup_.device = open_gpu(info().gpu);
  }

  void choose_transport() {
    const Options& options = setup_.options;
    const bool gpu = info().gpu >= 0;
    // The test mode takes the CPU device along NCCL's path half of the time.
    std::array<Word, 4> any{mine().sharers > 1 ? 1U : 0U, 1 - options.shuffle.value_or(0) % 2,
                            gpu ? 1U : 0U, gpu ? 0U : 1U};
    comm_->combine(any, Combine::max);
    if (any[2] == any[3]) {
      throw DeviceError(
          "some ranks have a GPU and some do not, and the two round differently.\n"
          "Pass --device cuda to see which lack one, or --device cpu.");
    }
    const bool nccl =
        options.transport == Transport::nccl ||
        (options.transport != Transport::mpi && gpu && any[0] == 0 &&
         (setup_.planned_ranks > 1 || options.stand_in.value_or(StandIn::off) != StandIn::off));
    info().transport = nccl ? "nccl" : "mpi";
    if (nccl) start_nccl();
    if (!gpu && any[1] == 0) setup_.link = make_mpi_link(*comm_);
  }

  /// Only now has every rank taken its contexts, and NCCL its buffers.
  void divide_node() {
    choose_threads();
    if (!setup_.device) setup_.device = make_cpu_device(info().threads, setup_.options.shuffle);
    const DeviceFacts& facts = setup_.device->facts();
    info().device = facts.kind;
    info().device_name = facts.name;
    choose_budgets();
    setup_.mine = machine_of(setup_, facts);
  }

  Setup compare_ranks() && {
    const plan::Machine& mine = setup_.mine;
    // The largest of each; a complement gives the least.
    std::array<Word, 7> most{~mine.device_bytes,
                             ~mine.host_bytes,
                             mine.granularity,
                             static_cast<Word>(mine.device_rate),
                             static_cast<Word>(mine.operation_rate),
                             static_cast<Word>(mine.shared_rate),
                             static_cast<Word>(mine.multiprocessors)};
    comm_->combine(most, Combine::max);
    setup_.weakest = mine;
    setup_.weakest.device_bytes = ~most[0];
    setup_.weakest.host_bytes = ~most[1];
    setup_.weakest.page_bytes = setup_.mine.page_bytes = HostPool::page_bytes_for(~most[1]);
    setup_.weakest.granularity = most[2];
    setup_.weakest.device_rate = static_cast<double>(most[3]);
    setup_.weakest.operation_rate = static_cast<double>(most[4]);
    setup_.weakest.shared_rate = static_cast<double>(most[5]);
    setup_.weakest.multiprocessors = static_cast<int>(most[6]);
    setup_.weakest.budgets = comm_->gather_values(mine.device_bytes);
    if (std::ranges::max(setup_.weakest.budgets) <= ~most[0] + ~most[0] / 32)
      setup_.weakest.budgets.clear();
    comm_->slow_link = static_cast<double>(setup_.options.slow_link.value_or(0));
    comm_->spins = setup_.spins;
    comm_->watch(setup_.options.timeout.value_or(0));
    return std::move(setup_);
  }

 private:
  RankInfo& info() { return setup_.info; }
  [[nodiscard]] const Placement& mine() const { return placements_[comm_->node_rank()]; }
  [[nodiscard]] bool has_outsiders() const { return place_.ranks > comm_->node_size(); }

  void start_nccl() {
    comm_->together("check for NCCL", [&] {
      if (info().gpu < 0)
        throw UsageError("--transport nccl needs GPUs, and the device is the CPU.");
      if (mine().sharers > 1 && !is_set("NCCL_HOSTID")) {
        throw UsageError("--transport nccl needs a GPU for each rank, and some share one.\n" +
                         advice());
      }
    });
    try {
      if (comm_->size() == 1 && (dry_ || setup_.options.stand_in != StandIn::ghosts)) return;
      setup_.link = make_nccl_link(*comm_);
      if (const auto flaw = nccl_flaw(); flaw && comm_->node_size() > 1)
        info().warnings.push_back(*flaw);
    } catch (const DeviceError& error) {
      if (setup_.options.transport == Transport::nccl) throw;
      info().transport = "mpi";
      info().warnings.push_back(
          fmt::format("ghosts travel by MPI, through the host: {}{}", error.what(),
                      me_.count == 1 && comm_->node_size() > 1
                          ? "\nNCCL needs each rank to see all the GPUs of its node. Ask Slurm for "
                            "--gpus-per-node, and not for --gpus-per-task or --gpu-bind."
                          : ""));
    }
  }

  [[nodiscard]] std::string advice() const {
    std::set<std::string> gpus;
    for (const Sight& sight : sights_) {
      for (const VisibleGpu& gpu : sight.gpus) gpus.insert(gpu.uuid);
    }
    if (std::ssize(gpus) >= comm_->node_size())
      return "Call cudaSetDevice with each rank's own GPU, or not at all, before making the "
             "runtime.";
    return sharing_advice(comm_->node_size(), static_cast<int>(gpus.size()), is_set("SLURM_JOB_ID"),
                          is_set("OMPI_COMM_WORLD_SIZE"));
  }

  void choose_threads() {
    const CoreSet& own = mine().cores;
    CoreSet used;
    int sharers = 0;
    for (const Placement& other : placements_) {
      used |= other.cores;
      sharers += (other.cores & own).any() ? 1 : 0;
    }
    const std::size_t online = online_cores();
    if (has_outsiders() && me_.cores.count() == online) {
      sharers = static_cast<int>(divide_up(place_.ranks * own.count(), online));
    }
    double cores = static_cast<double>(own.count()) / std::max(sharers, 1);
    if (allowance_.cores) cores = std::min(cores, std::ceil(*allowance_.cores / place_.ranks));
    info().threads = setup_.options.threads.value_or(std::max(static_cast<int>(cores), 1));
    info().cores = describe(own);
    setup_.spins = cores >= (info().gpu >= 0 ? 1 : info().threads + 1);
    if (me_.cores.count() <= 2 && !has_outsiders() && 2 * used.count() <= online && online > 2) {
      info().warnings.push_back(
          fmt::format("this rank is bound to core {} of {}, which slows files and CPU kernels. "
                      "Pass --bind-to none to mpirun, or --cpus-per-task to srun.",
                      info().cores, online));
    }
  }

  std::uint64_t budget(const std::optional<Budget>& wanted, std::uint64_t available, double share,
                       std::string_view flag) {
    if (!wanted) return static_cast<std::uint64_t>(share * static_cast<double>(available));
    const std::uint64_t bytes = wanted->bytes_of(available);
    if (bytes <= available) return bytes;
    const auto lowered = static_cast<std::uint64_t>(share * static_cast<double>(available));
    info().warnings.push_back(fmt::format("{} is {}, but only {} is free for this rank; using {}.",
                                          flag, format_bytes(bytes), format_bytes(available),
                                          format_bytes(lowered)));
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
      const int sharers = mine().sharers;
      device_free = free_gpu_bytes() / sharers;
      of_device = gpu_share * std::min(static_cast<double>(sharers) / ranks_per_gpu_, 1.0);
      const int most = std::ranges::max(placements_, {}, &Placement::sharers).sharers;
      if (most > 1)
        info().warnings.push_back(
            fmt::format("{} ranks share one GPU and split its memory. {}", most, advice()));
    }
    const Options& options = setup_.options;
    info().device_budget = budget(options.device_memory, device_free, of_device, "--device-memory");
    setup_.most_device_bytes = budget({}, device_free, of_device, "");
    info().host_budget =
        budget(options.host_memory, host_free,
               of_node * (gpu ? host_share_beside_gpu : host_share_beside_cpu), "--host-memory");
    HostPool::check_budget(info().host_budget);
  }

  Communicator* comm_;
  bool dry_;
  NodePlace place_;
  int ranks_per_gpu_ = 1;
  Setup setup_;
  Allowance allowance_;
  Neighbour me_;
  std::vector<Sight> sights_;
  std::vector<Placement> placements_;
};

}  // namespace

Tiers::Settings Setup::tier_settings() const {
  return {.device_bytes = info.device_budget,
          .host_bytes = info.host_budget,
          .page_bytes = weakest.page_bytes,
          .scratch_folder = info.scratch,
          .threads = std::max(info.threads, least_file_threads),
          .cores = info.gpu >= 0 ? parse_cores(info.cores) : CoreSet{},
          .poison = options.shuffle.has_value(),
          .spins = spins};
}

Setup set_up(Communicator& comm, const Options& given, const DryRun& dry_run) {
  if (!dry_run.gpu.empty()) return set_up_for_card(given, dry_run);
  Startup startup(comm, dry_run.ranks);
  comm.together("start a runtime", [&] { startup.read_options(given); });
  startup.start_watch();
  comm.together("look for a device", [&] { startup.look_around(); });
  startup.meet_neighbours();
  comm.together("open the device", [&] { startup.open_device(); });
  startup.choose_transport();
  comm.together("divide the node", [&] { startup.divide_node(); });
  return std::move(startup).compare_ranks();
}

}  // namespace spillway::detail
