#include "cluster/expectations.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "device/catalogue.hpp"
#include "device/cpu/cpu_device.hpp"
#include "memory/host_pool.hpp"
#include "spillway/error.hpp"

namespace spillway::detail {
namespace {

// In bytes a second: one NVMe disk, and a 100 Gbit/s network for each GPU, which takes two more
// copies through the host.
constexpr double disk_rate = 1.5e9;
constexpr double device_network_rate = 10e9;
constexpr double host_network_rate = 4e9;

/// However fast the network is, MPI gets no more out of the one thread that calls it. This stands
/// until that thread's copies are timed, of which it keeps up a share while it feeds the device.
constexpr double most_mpi_rate = 6.5e9;
constexpr double sustained_mpi_share = 0.8;

double rate_by_mpi(const Options& options, double most) {
  return std::min(options.network ? static_cast<double>(*options.network) : host_network_rate,
                  most);
}

}  // namespace

void expect_rates(Setup& setup, double bus_rate, double mpi_rate) {
  for (plan::Machine* machine : {&setup.mine, &setup.weakest}) {
    machine->bus_rate = plan::sustained_bus_share * bus_rate;
    machine->host_network_rate = rate_by_mpi(setup.options, sustained_mpi_share * mpi_rate);
  }
  setup.bus_known = true;
}

plan::Machine machine_of(const Setup& setup, const DeviceFacts& facts) {
  const std::optional<std::uint64_t>& given = setup.options.network;
  const bool nccl = setup.info.transport == "nccl";
  const double by_mpi = rate_by_mpi(setup.options, most_mpi_rate);
  const double by_nccl = given ? static_cast<double>(*given) : device_network_rate;
  return {.device_bytes = setup.info.device_budget,
          .host_bytes = setup.info.host_budget,
          .granularity = facts.granularity,
          .device_rate = facts.memory_rate,
          .operation_rate = facts.operation_rate,
          .bus_rate = facts.bus_rate,
          .disk_rate = disk_rate,
          .network_rate = nccl ? by_nccl : by_mpi,
          .launch_seconds = facts.launch_seconds,
          .tile_planes = setup.options.tile_planes,
          .pass_launches = setup.options.pass_launches,
          .stream_axis = setup.options.stream_axis,
          .page_bytes = HostPool::page_bytes_for(setup.info.host_budget),
          .shared_rate = facts.shared_rate,
          .shared_bytes = facts.shared_bytes,
          .multiprocessors = facts.multiprocessors,
          .host_network_rate = by_mpi,
          .links_devices = nccl};
}

void check_weights(const Options& options, int ranks) {
  const auto& weights = options.weights;
  if (!weights || (!weights->empty() && ranks % std::ssize(*weights) == 0 &&
                   std::ranges::all_of(*weights, [](double w) { return w >= 1e-6 && w <= 1e6; }))) {
    return;
  }
  throw UsageError(
      fmt::format("--weights has {} numbers, but needs one from 1e-6 to 1e6 for each of {}{}, or a "
                  "list that repeats to that.",
                  weights->size(), ranks, ranks == 1 ? " rank" : " ranks"));
}

Setup set_up_for_card(const Options& given, const DryRun& dry_run) {
  const std::string key = lower_case(dry_run.gpu);
  const auto* card = std::ranges::find(known_gpus, key, &KnownGpu::key);
  if (card == known_gpus.end()) {
    throw UsageError(fmt::format("\"{}\" is not one of the GPUs a100, h100, h200.", dry_run.gpu));
  }
  Setup setup;
  const Options& options = setup.options = given.with_environment();
  check_weights(options, dry_run.ranks);
  constexpr std::uint64_t host_bytes = 100 * GiB;
  RankInfo& info = setup.info;
  info.device = DeviceKind::cuda;
  info.device_name = card->name;
  info.threads = 1;
  info.transport = options.transport == Transport::mpi ? "mpi" : "nccl";
  info.device_budget =
      options.device_memory
          ? std::min(options.device_memory->bytes_of(card->free_bytes), card->free_bytes)
          : static_cast<std::uint64_t>(gpu_share * static_cast<double>(card->free_bytes));
  info.host_budget = options.host_memory ? options.host_memory->bytes_of(host_bytes) : host_bytes;
  HostPool::check_budget(info.host_budget);

  setup.device = make_cpu_device(1, std::nullopt);
  setup.mine = machine_of(setup, gpu_facts({}, card->peaks));
  setup.mine.bus_rate = plan::sustained_bus_share * card->bus_rate;
  setup.weakest = setup.mine;
  setup.planned_ranks = dry_run.ranks;
  setup.bus_known = true;
  return setup;
}

}  // namespace spillway::detail
