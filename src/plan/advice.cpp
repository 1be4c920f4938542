#include "plan/advice.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#include "plan/cost.hpp"
#include "plan/cut.hpp"
#include "plan/fit.hpp"

namespace spillway::detail::plan {

Advice advise(const PassBuilder& builder, const Pass& pass, const Machine& machine,
              std::uint64_t most_bytes) {
  const auto efficiency_of = [](const Pass& planned, const Machine& where) {
    const auto window = RankKinds(planned.partition(), where).fit(planned, planned.frame);
    return window ? estimate(planned, window->tile, where).efficiency() : 0;
  };
  Machine roomier = machine;
  roomier.tile_planes.reset();
  roomier.pass_launches.reset();
  roomier.stream_axis.reset();
  roomier.budgets.clear();
  const double present = efficiency_of(pass, machine);
  const auto gain_of = [&](double better) { return better > present ? 1 - present / better : 0; };
  std::vector<std::pair<std::uint64_t, double>> trials;
  double best = 0;
  for (most_bytes = std::max(most_bytes, machine.device_bytes);;) {
    const Pass planned = next_pass(builder, pass.first, roomier, {});
    const double efficiency = efficiency_of(planned, roomier);
    if (!planned.streamed) return {roomier.device_bytes, gain_of(efficiency), true};
    trials.emplace_back(roomier.device_bytes, efficiency);
    best = std::max(best, efficiency);
    if (roomier.device_bytes == most_bytes) break;
    roomier.device_bytes = std::min(std::bit_ceil(2 * roomier.device_bytes), most_bytes);
  }
  const auto [budget, efficiency] = *std::ranges::find_if(
      trials, [&](const auto& trial) { return !(trial.second < 0.9 * best); });
  return {budget, gain_of(efficiency), false};
}

}  // namespace spillway::detail::plan
