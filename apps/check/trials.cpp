#include "check/trials.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <sstream>

#include "bench/ranks.hpp"
#include "common/digest.hpp"
#include "heat/heat.hpp"
#include "spillway/load.hpp"
#include "spillway/save.hpp"

namespace spillway::check {
namespace {

using bench::rounded;
using Heat = heat::Heat<double, 3>;
constexpr double alpha = 0.1;

// In bytes a second. Below these, something is usually set up wrongly.
constexpr double slow_network = 2e9;
constexpr double slow_disk = 200e6;

std::string rate_text(double rate) { return rounded(rate / 1e9) + " GB/s"; }

std::string counted(std::size_t count, const std::string& thing) {
  return std::to_string(count) + ' ' + thing + (count == 1 ? "" : "s");
}

/// `count` as a product of three factors that are about alike.
std::array<int, 3> grid_of(int count) {
  std::vector<int> primes;
  for (int prime = 2; count > 1; ++prime) {
    for (; count % prime == 0; count /= prime) primes.insert(primes.begin(), prime);
  }
  std::array<int, 3> grid{1, 1, 1};
  for (const int prime : primes) *std::ranges::min_element(grid) *= prime;
  std::ranges::sort(grid);
  return grid;
}

/// A cube for each rank.
Shape<3> shape_for(const Site& site, std::int64_t side) {
  const std::array<int, 3> grid = grid_of(static_cast<int>(site.ranks.size()));
  if (site.quick) side /= 8;
  return {side * grid[2], side * grid[1], side * grid[0]};
}

std::map<std::string, int> ranks_by_host(const Site& site) {
  std::map<std::string, int> counts;
  for (const RankInfo& rank : site.ranks) ++counts[rank.host];
  return counts;
}

void advance(Runtime& runtime, Array<double, 3>& u, int steps) {
  Heat::advance(u, steps, alpha, heat::Boundary::periodic);
  runtime.wait();
}

void require_decay(const Array<double, 3>& u, int steps) {
  const double error = Heat::error_of_sine(u, steps, alpha).get();
  if (error < 1e-12) return;
  throw Error("heat is wrong by " + rounded(error) + ". Please report that.");
}

/// All the bits of a small run and of its reductions.
std::string bits_of_run(const Site& site, MPI_Comm ranks, const Options& options) {
  Runtime runtime(ranks, options);
  const std::int64_t side = site.quick ? 20 : 150;
  Array<double, 3> u = Heat::sine(runtime, {side + 7, side + 2, side - 1});
  advance(runtime, u, 0);
  advance(runtime, u, 9);
  const heat::Summary summary = Heat::summarise(u);
  std::ostringstream bits;
  bits << apps::digest_of(u) << std::hexfloat << summary.min.get() << summary.max.get()
       << summary.sum.get();
  return bits.str();
}

}  // namespace

std::vector<Transport> Site::transports() const {
  if (ranks[0].transport == "nccl") return {Transport::nccl, Transport::mpi};
  return {Transport::mpi};
}

std::string name_of(Transport transport) { return transport == Transport::nccl ? "NCCL" : "MPI"; }

Outcome try_placement(const Site& site) {
  const std::map<std::string, int> hosts = ranks_by_host(site);
  Outcome outcome{counted(site.ranks.size(), "rank") + " on " + counted(hosts.size(), "host") +
                  ", " + site.ranks[0].device_name};
  std::set<std::string> said;
  const auto most = std::ranges::max(site.ranks, {}, &RankInfo::device_budget);
  for (const RankInfo& rank : site.ranks) {
    for (const std::string& warning : rank.warnings) {
      if (said.insert(warning).second)
        outcome.changes.push_back("On " + rank.host + ": " + warning);
    }
    if (site.on_gpu() && rank.device_name == most.device_name &&
        rank.device_budget < most.device_budget / 10 * 9 && said.insert(rank.host).second) {
      outcome.changes.push_back("A rank on " + rank.host + " has " +
                                format_bytes(rank.device_budget) + " of its GPU, and others " +
                                format_bytes(most.device_budget) +
                                ". See with nvidia-smi what else uses it.");
    }
  }
  if (!site.on_gpu() && site.options.device != DeviceKind::cpu) {
    outcome.changes.emplace_back("The ranks have no GPUs. With --device cuda they say why.");
  }
  if (site.ranks.size() == 1) {
    outcome.changes.emplace_back(
        "There is one rank. Start this with mpirun or srun, as a job would.");
  }
  return outcome;
}

Outcome try_transport(Site& site, Transport transport) {
  if (site.ranks.size() == 1) return {"one rank has no neighbours"};
  constexpr int steps = 32;
  Options options = site.options;
  options.transport = transport;
  options.pass_launches = 8;
  options.weights = {1};
  Runtime runtime(MPI_COMM_WORLD, options);
  Array<double, 3> u = Heat::sine(runtime, shape_for(site, site.on_gpu() ? 512 : 192));
  advance(runtime, u, steps);
  const Statistics before = runtime.statistics();
  advance(runtime, u, steps);
  const Statistics after = runtime.statistics();
  require_decay(u, 2 * steps);

  const double rate = static_cast<double>(after.bytes_between_ranks - before.bytes_between_ranks) /
                      runtime.ranks() / (after.exchange_seconds - before.exchange_seconds);
  Outcome outcome{rate_text(rate) + " from each rank to its neighbours",
                  {{"bytes_a_second", rate}}};
  if (transport != site.transports()[0]) return outcome;
  if (!site.options.network) site.options.network = static_cast<std::uint64_t>(rate);
  outcome.seen += "; plan for that with --network " + rounded(rate / 1e9) + "GB";
  if (rate < slow_network && site.on_gpu() && !site.quick) {
    outcome.changes.push_back(
        name_of(transport) + " moves only " + rate_text(rate) + ", as over Ethernet. " +
        (transport == Transport::nccl
             ? "NCCL_DEBUG=INFO names the network that it took; load the site's NCCL plug-in."
             : "Build with the site's own MPI, which knows its network."));
  }
  return outcome;
}

Outcome try_same_bits(const Site& site) {
  Options options = site.options;
  options.transport = Transport::mpi;
  options.weights = {1};
  std::vector<std::string> alone;
  {
    Runtime all(MPI_COMM_WORLD, options);
    std::string own;
    all.agree([&] { own = bits_of_run(site, MPI_COMM_SELF, options); });
    alone = all.gather(own);
  }
  for (std::size_t rank = 0; rank < alone.size(); ++rank) {
    if (alone[rank] == alone[0]) continue;
    throw Error("rank " + std::to_string(rank) + " on " + site.ranks[rank].host +
                " computes other bits than rank 0, each by itself. Have its device checked.");
  }
  const auto require_same = [&](const std::string& how) {
    if (bits_of_run(site, MPI_COMM_WORLD, options) == alone[0]) return;
    throw Error("all ranks together, " + how + ", get other bits than one. Please report that.");
  };
  for (const Transport transport : site.transports()) {
    options.transport = transport;
    require_same("by " + name_of(transport));
  }
  options.tile_planes = 8;
  require_same("out of core");
  return {"each rank alone, and all together by each transport and out of core"};
}

Outcome try_shared_files(const Site& site) {
  Options options = site.options;
  options.transport = Transport::mpi;
  Runtime runtime(MPI_COMM_WORLD, options);
  const std::filesystem::path path =
      site.folder / ("spillway-check-" + runtime.gather(std::to_string(getpid()))[0] + ".npy");
  // It has 128 MiB for each rank, and at most 8 GiB.
  const double shrink = std::cbrt(std::min(64.0 / runtime.ranks(), 1.0));
  const auto u = Heat::sine(runtime, shape_for(site, static_cast<std::int64_t>(256 * shrink)));
  const std::string bits = apps::digest_of(u);
  const double rate =
      static_cast<double>(u.size() * sizeof(double)) / bench::seconds_of([&] { save(u, path); });
  const std::unique_ptr<const std::filesystem::path, void (*)(const std::filesystem::path*)>
      remover(runtime.rank() == 0 ? &path : nullptr,
              [](const auto* file) { unlink(file->c_str()); });
  if (apps::digest_of(load<double, 3>(runtime, path)) != bits) {
    throw Error("a file that all ranks wrote in " + site.folder.string() +
                " reads back changed. Use another file system.");
  }
  Outcome outcome{"written by all at " + rate_text(rate) + " and read back",
                  {{"bytes_a_second", rate}}};
  if (rate < slow_disk && !site.quick) {
    outcome.changes.push_back("Files are written at only " + rate_text(rate) +
                              ". Run in a parallel file system, and on Lustre stripe the folder: "
                              "lfs setstripe -c -1 -S 4M DIR.");
  }
  return outcome;
}

Outcome try_scratch(const Site& site) {
  const auto without = std::ranges::find(site.ranks, "", &RankInfo::scratch);
  if (without != site.ranks.end()) {
    return {.seen = "none on " + without->host,
            .changes = {"Data beyond the host's memory has nowhere to go. Name a disk of the node "
                        "with --scratch."}};
  }
  Options options = site.options;
  options.transport = Transport::mpi;
  options.weights = {1};
  options.host_memory = site.quick ? 128 * KiB : 64 * MiB;
  options.tile_planes = 16;
  Runtime runtime(MPI_COMM_WORLD, options);
  Array<double, 3> u = Heat::sine(runtime, shape_for(site, 320));
  runtime.wait();
  const std::uint64_t before = runtime.statistics().bytes_to_scratch;
  const double seconds = bench::seconds_of([&] { advance(runtime, u, 1); });
  const double rate = static_cast<double>(runtime.statistics().bytes_to_scratch - before) /
                      runtime.ranks() / seconds;
  require_decay(u, 1);
  Outcome outcome{rate_text(rate) + " for each rank in " + site.ranks[0].scratch,
                  {{"bytes_a_second", rate}}};
  if (rate < slow_disk / 2 && !site.quick) {
    outcome.changes.push_back("Scratch takes only " + rate_text(rate) +
                              " from a rank. If a job is larger than the hosts' memory, name a "
                              "fast disk of the node with --scratch.");
  }
  return outcome;
}

Outcome try_scaling(const Site& site) {
  constexpr double tolerance = 0.15;
  const int all = static_cast<int>(site.ranks.size());
  const std::int64_t side = site.on_gpu() ? 320 : 64;
  bench::FlowSetup setup{site.quick ? 12 : side, true, site.on_gpu() ? 24 : 6};
  Options options = site.options;
  options.weights = {1};
  const double alone = bench::run_on(0, 1, options, setup).rate;
  const double predicted_alone = bench::predicted_rate(options, 1, setup);
  Outcome outcome{"WENO5 on " + bench::cube(setup.side) + " a rank makes " + rounded(alone) +
                      " G cell-stages/s on one",
                  {{"cell_stages_a_second", 1e9 * alone}}};
  for (const int ranks : std::set{ranks_by_host(site)[site.ranks[0].host], all}) {
    if (ranks == 1) continue;
    setup.vortices = grid_of(ranks);
    const double measured = bench::run_on(0, ranks, options, setup).rate / ranks / alone;
    const double predicted = bench::predicted_rate(options, ranks, setup) / ranks / predicted_alone;
    const std::string figures = rounded(100 * measured) + "% on " + counted(ranks, "rank") +
                                " (predicted " + rounded(100 * predicted) + "%)";
    outcome.seen += "; " + figures;
    outcome.figures["efficiency_on_" + std::to_string(ranks)] = measured;
    outcome.figures["predicted_on_" + std::to_string(ranks)] = predicted;
    if (measured < predicted - tolerance && !site.quick) {
      outcome.changes.push_back(
          "Weak scaling reaches " + figures +
          ". Run spillway-weno with --trace run.html to see who waits for whom.");
    }
  }
  return outcome;
}

}  // namespace spillway::check
