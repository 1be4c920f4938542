#include "runtime/rehearsal.hpp"

#include <algorithm>

#include "plan/cost.hpp"
#include "runtime/bus_probe.hpp"

namespace spillway::detail {
namespace {

/// Bytes of host memory that are pinned in a second.
constexpr double pinning_rate = 10e9;

}  // namespace

void Rehearsal::change_tiers(const Job& job) {
  const plan::Pass& pass = job.pass;
  std::erase_if(on_host_, [](const auto& version) { return version.expired(); });
  for (int v = 0; v < std::ssize(job.versions); ++v) {
    const std::shared_ptr<Version>& version = job.versions[v];
    const bool written = pass.versions[v].writer != plan::none;
    if (!written && pass.version(v).origin != plan::Origin::stored) continue;
    const bool moves =
        pass.streamed ? on_host_.insert(version).second : on_host_.erase(version) > 0;
    if (written || !moves) continue;
    const Dense share{{{}, pass.partition().widest(version->extent)}, version->cell_bytes};
    (pass.streamed ? forecast_.bytes_from_device : forecast_.bytes_to_device) +=
        static_cast<double>(share.bytes());
  }
}

void Rehearsal::add(const Resources& resources, const Job& job) {
  const plan::Pass& pass = job.pass;
  plan::Machine machine = resources.weakest;
  const plan::Window window =
      plan::fit_window(pass, pass.storage.largest(pass.partition()), machine)
          .value_or(plan::Window{1, {}});
  machine.free_files = true;
  machine.bus_rate *= 0.9 / sustained_share;  // The planner's margin is not expected to be lost.

  plan::Volumes bytes = plan::volumes(pass);
  if (!pass.streamed && resources.info.transport != "nccl") {
    bytes.up += bytes.ghosts;
    bytes.down += bytes.ghosts;
    bytes.off_device = 2 * bytes.ghosts;
  }
  const auto off_device = static_cast<std::uint64_t>(bytes.off_device);
  const std::uint64_t on_host = std::min(off_device, resources.host.capacity());
  // Pages are pinned when they are first needed, while the device computes.
  const std::uint64_t pinned = resources.info.device == DeviceKind::cuda
                                   ? on_host - std::min(on_host, forecast_.host_bytes)
                                   : 0;
  forecast_.seconds += std::max(plan::estimate(pass, window.tile, machine).seconds,
                                static_cast<double>(pinned) / pinning_rate);
  forecast_.device_bytes = std::max(forecast_.device_bytes, window.bytes());
  forecast_.host_bytes = std::max(forecast_.host_bytes, on_host);
  forecast_.scratch_bytes = std::max(forecast_.scratch_bytes, off_device - on_host);
  forecast_.passes += 1;
  forecast_.streamed_passes += pass.streamed ? 1 : 0;
  forecast_.bytes_to_device += bytes.up;
  forecast_.bytes_from_device += bytes.down;
  forecast_.bytes_to_other_ranks += bytes.ghosts;
  forecast_.bytes_of_files += bytes.files;
  if (const std::int64_t cells = Box3{{}, pass.frame.extent}.volume(); cells > most_cells_) {
    most_cells_ = cells;
    forecast_.partition = describe(pass.partition(), pass.frame.extent);
  }

  change_tiers(job);
  for (const auto& version : job.versions) {
    if (version->source)
      version->origin = pass.streamed ? plan::Origin::file : plan::Origin::stored;
    if (!pass.streamed) version->source.reset();
  }
  for (const Record& record : job.records) {
    const std::size_t words =
        record.sink.excerpt ? record.sink.excerpt->words().size() : record.call.words;
    if (const auto outcome = record.outcome.lock()) *outcome = {true, std::vector<Word>(words)};
  }
}

}  // namespace spillway::detail
