#include "api/pass_notes.hpp"

#include <bit>

#include "plan/cost.hpp"

namespace spillway::detail {

Details PassNotes::describe(const plan::Machine& machine, std::uint64_t most_bytes,
                            const plan::PassBuilder& builder, const plan::Pass& pass) {
  Details details;
  details.number("launches", pass.length);
  if (!pass.fused.empty()) {
    details.number("fused_steps", pass.fused_steps())
        .number("fused_groups", static_cast<double>(pass.fused.size()));
  }
  const auto window = plan::fit_window(pass, pass.frame.largest(pass.partition()), machine);
  if (!pass.streamed || !window) return details;
  // Planning several times over is not free, so it grows rarer.
  if (std::has_single_bit(++streamed_)) {
    advice_ = plan::advise(builder, pass, machine, most_bytes);
  }
  const plan::Cost cost = plan::estimate(pass, window->tile, machine);
  details.number("tile_planes", static_cast<double>(window->tile))
      .number("axis", pass.axis)
      .number("budget", static_cast<double>(machine.device_bytes))
      .number("useful", cost.useful / cost.computing)
      .number("better_budget", static_cast<double>(advice_.budget))
      .number("gain", advice_.gain)
      .number("fits", advice_.fits ? 1 : 0);
  if (machine.tile_planes || machine.pass_launches) {
    details.text("forced", !machine.pass_launches ? "--tile-planes"
                           : machine.tile_planes  ? "--tile-planes and --pass-launches"
                                                  : "--pass-launches");
  }
  return details;
}

}  // namespace spillway::detail
