#include "exec/fusions.hpp"

#include <array>
#include <bit>
#include <utility>

#include "base/hash.hpp"
#include "base/text.hpp"

namespace spillway::detail {
namespace {

/// A kernel with more local memory than this does not keep its time levels in registers.
constexpr std::size_t most_local_bytes = 384;

/// A kernel is timed again on arrays so many times larger, since small ones leave a GPU partly
/// idle.
constexpr std::int64_t growth_to_time_again = 8;

}  // namespace

void Fusions::look_up(Backlog& backlog) {
  std::vector<Record>& records = backlog.records();
  for (std::size_t j = 1; j < records.size(); ++j) {
    const Call& call = records[j].call;
    if (call.fusion == nullptr || call.fusion != records[j - 1].call.fusion) continue;
    auto known = known_.find(call.fusion);
    if (known == known_.end()) known = known_.emplace(call.fusion, learn(call, backlog)).first;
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

KnownFusion Fusions::learn(const Call& call, Backlog& backlog) {
  const Topic topic{Hash().add(call.name).value(), [&] {
                      return plan::describe_launches(backlog.snapshot().chain, 0) +
                             fmt::format("the first repetition of \"{}\"", call.name);
                    }};
  int own = 0;
  comm_->together(topic, [&] { own = shared_bytes_for(call); });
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
          .timed_beyond = on_gpu() ? 0 : INT64_MAX};
}

void Fusions::after_pass(const Job& job) {
  for (int j = 0; j < job.pass.size(); ++j) {
    const plan::Launch& launch = job.pass.launch(j);
    KnownFusion* kernel = job.record(j).fusion;
    if (launch.steps == 1 || !kernel->wants_timing(launch)) continue;
    std::array most{
        std::bit_cast<Word>(std::exchange(kernel->least_seconds, 0) * machine_->operation_rate)};
    comm_->combine(most, Combine::max);
    kernel->agreed.operations = std::bit_cast<double>(most[0]);
    kernel->timed_beyond =
        growth_to_time_again * Box3{{}, launch.partition->widest(launch.box.hi)}.volume();
    log_->debug(fmt::format("a fused step of \"{}\" takes the time of {:.0f} operations a cell",
                            launch.name, kernel->agreed.operations));
  }
}

}  // namespace spillway::detail
