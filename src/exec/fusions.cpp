#include "exec/fusions.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "memory/lane.hpp"
#include "plan/cost.hpp"

namespace spillway::detail {
namespace {

/// A kernel with more local memory than this does not keep its time levels in registers.
constexpr std::size_t most_local_bytes = 384;

/// One trial that pays is enough. The first may find the GPU's clock still low.
constexpr int most_trials = 4;

/// A smaller or thinner piece says more about its overheads than about its kernel.
bool suits_a_trial(const Index3& extent, int axes) {
  constexpr std::int64_t least_cells = 1 << 24;
  constexpr std::int64_t least_planes = 32;
  constexpr std::int64_t least_across = 192;
  for (int axis = 0; axis < axes; ++axis) {
    if (extent[axis] < (axis == 0 ? least_planes : least_across)) return false;
  }
  return Box3{{}, extent}.volume() >= least_cells;
}

}  // namespace

void Fusions::look_up(std::span<Record> records) {
  for (std::size_t j = 1; j < records.size(); ++j) {
    const Call& call = records[j].call;
    if (call.fusion == nullptr || call.fusion != records[j - 1].call.fusion) continue;
    auto known = known_.find(call.fusion);
    if (known == known_.end()) known = known_.emplace(call.fusion, learn(call)).first;
    records[j - 1].fusion = records[j].fusion = &known->second;
  }
}

bool Fusions::on_gpu() const {
  return device_ != nullptr && device_->facts().kind == DeviceKind::cuda;
}

int Fusions::shared_bytes_for(const Call& call) {
  if (options_->fuse == Fuse::off || options_->staging == false || options_->check_bounds == true) {
    return 0;
  }
  if (!on_gpu()) return machine_->shared_bytes;
  FusedCode code;
  device_->launch({&call.name}, [&](const Processor& /*gpu*/) { code = call.fusion->inspect(); });
  const int compiled_for = detail::shared_bytes_for(code.capability);
  const StepForm& form = call.fusion->form;
  const bool fits =
      fused_shared_bytes(form, fused_sizes(form, compiled_for)) <= machine_->shared_bytes;
  const bool spills = code.local_bytes > most_local_bytes && options_->fuse != Fuse::on;
  return code.capability > 0 && fits && !spills ? compiled_for : 0;
}

KnownFusion Fusions::learn(const Call& call) {
  int own = 0;
  comm_->together(fmt::format("repeat \"{}\"", call.name), [&] { own = shared_bytes_for(call); });
  std::array<Word, 2> most{~static_cast<Word>(own), options_->fuse == Fuse::on ? 1U : 0U};
  comm_->combine(most, Combine::max);
  const StepForm& form = call.fusion->form;
  const bool forced = most[1] != 0;
  const FusedSizes sizes = fused_sizes(form, static_cast<int>(~most[0]));
  if (sizes.steps == 0 && options_->fuse != Fuse::off) {
    log_->debug(fmt::format("\"{}\" is not fused: staging is off, or the GPU has no room for it",
                            call.name));
  }
  return {.agreed = {form, sizes, forced},
          .own = fused_sizes(form, own),
          .on_trial = on_gpu() && !forced};
}

void Fusions::after_pass(const Job& job) {
  const KnownFusion* asked = nullptr;
  for (int j = 0; j < job.pass.size(); ++j) {
    const plan::Launch& launch = job.pass.launch(j);
    KnownFusion* kernel = job.record(j).fusion;
    if (launch.steps == 1 || !kernel->on_trial || kernel == asked ||
        !suits_a_trial(launch.partition->widest(launch.box.hi), launch.partition->axes())) {
      continue;
    }
    asked = kernel;
    const bool failed = comm_->any(kernel->trials == most_trials && !kernel->paid);
    if (!failed && !comm_->any(kernel->paid)) continue;
    kernel->on_trial = false;
    if (!failed) continue;
    kernel->agreed.sizes = {};
    log_->debug(fmt::format("\"{}\" is no longer fused, since it is bound by computing", launch.name));
  }
}

Trial::Trial(Device& device, KnownFusion& kernel, const plan::Launch& launch, const Box3& piece)
    : device_(&device), kernel_(&kernel), launch_(&launch) {
  if (!kernel.on_trial || kernel.paid || kernel.trials == most_trials ||
      launch.steps < kernel.own.steps || !suits_a_trial(extents(piece), launch.partition->axes())) {
    return;
  }
  await(device, device.ticket(Queue::compute));
  cells_ = piece.volume();
  start_ = std::chrono::steady_clock::now();
}

void Trial::finish(const plan::Machine& machine) const {
  if (cells_ == 0) return;
  await(*device_, device_->ticket(Queue::compute));
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start_;
  ++kernel_->trials;
  kernel_->paid = taken.count() < static_cast<double>(cells_ * launch_->steps) *
                                      plan::unfused_seconds(*launch_, machine);
}

}  // namespace spillway::detail
