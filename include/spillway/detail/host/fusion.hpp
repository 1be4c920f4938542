#pragma once

// Offers the runtime a launch's fused form, if its operands allow one.

#include <algorithm>
#include <cstddef>
#include <span>
#include <tuple>
#include <utility>

#include "spillway/detail/host/bind.hpp"
#include "spillway/detail/host/cpu_loop.hpp"
#include "spillway/detail/kernel/step.hpp"

#if SPILLWAY_CUDA_SOURCE
#include "spillway/detail/host/cuda_launch.hpp"
#include "spillway/detail/kernel/fused.hpp"
#endif

namespace spillway::detail::inline SPILLWAY_COMPILED_AS {

/// `Loop` is what a call's `run` holds: its `operands`, and the `host` and `device` of its kernel.
template <class Loop, class Operands = decltype(Loop::operands)>
class FusionOf;

template <class Loop, class... Operands>
class FusionOf<Loop, std::tuple<Operands...>> {
  using Form = Step<Operands...>;

 public:
  /// Null if there is none.
  static const Fusion* get([[maybe_unused]] const std::tuple<Operands...>& operands) {
    if constexpr (most_steps() > 0) {
      static const Fusion fusion{
          .form = std::apply([](const auto&... each) { return Form::form(each...); }, operands),
          .run_on_this_thread = &run_on_this_thread,
#if SPILLWAY_CUDA_SOURCE
          .inspect = &inspect,
          .launch = &launch,
#endif
      };
      return &fusion;
    } else {
      return nullptr;
    }
  }

 private:
  /// A CUDA kernel has 4 KiB for all its arguments.
  static constexpr std::size_t most_argument_bytes = 3200;

  static constexpr int most_steps() {
    if constexpr (SPILLWAY_FUSES && Form::repeats) {
      constexpr int steps = fused_sizes(Form::form(), large_shared_bytes).steps;
      constexpr std::size_t each = sizeof(Loop::device) + 6 * sizeof(typename Form::Value);
      return steps * each + sizeof(Loop::operands) <= most_argument_bytes ? steps : 0;
    } else {
      return 0;
    }
  }

  static const Loop& loop_of(const Call& call) { return *call.run.template target<Loop>(); }

  static void run_on_this_thread(const Call& call, const Piece& piece) {
    const Loop& loop = loop_of(call);
    with_bound(loop.operands, piece, [&](const auto&... bound) {
      if constexpr (has_cpu_side<decltype(Loop::host)>) {
        cpu::run_part<Form::axes, true>(piece.geometry.box, piece, loop.host, bound...);
      }
    });
  }

#if SPILLWAY_CUDA_SOURCE
  template <int Steps>
  using Entry = cuda::FusedEntry<Form, cuda::StepKernels<Form, decltype(Loop::device), Steps>,
                                 cuda::BundleOf<Operands...>>;

  static FusedCode inspect() { return cuda::inspect<Entry<most_steps()>>(); }

  template <std::size_t... S>
  static auto kernels_of(std::span<const Call* const> steps, std::index_sequence<S...> /*all*/) {
    cuda::StepKernels<Form, decltype(Loop::device), sizeof...(S)> kernels{
        {loop_of(*steps[std::min(S, steps.size() - 1)]).device...}, {}};
    for (std::size_t step = 0; step < sizeof...(S) && Form::State::has_constants; ++step) {
      const Loop& loop = loop_of(*steps[std::min(step, steps.size() - 1)]);
      kernels.set_constants(step, std::get<Form::state>(loop.operands));
    }
    return kernels;
  }

  static void launch(std::span<const Call* const> steps, const Piece& piece,
                     const FusedSizes& sizes, const Processor& processor) {
    const StepForm& form = steps[0]->fusion->form;
    const cuda::FusedPlan plan = cuda::plan_fused(
        piece, form, sizes, static_cast<int>(steps.size()), processor.multiprocessors);
    const int threads = cuda::warp_threads * sizes.warps;
    with_bound(loop_of(*steps[0]).operands, piece, [&](const auto&... bound) {
      cuda::launch<Entry<most_steps()>>(
          {plan.grid.size()}, threads, fused_shared_bytes(form, sizes), processor, plan,
          kernels_of(steps, std::make_index_sequence<most_steps()>()),
          cuda::BundleOf<Operands...>{{bound}...}, processor.block_log(plan.grid.size(), threads));
    });
  }
#endif
};

}  // namespace spillway::detail::inline SPILLWAY_COMPILED_AS
