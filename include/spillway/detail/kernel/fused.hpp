#pragma once

// Several steps of a stencil in one kernel. A block takes a tile of rows and columns and marches
// along axis 0. Each step trails the one before by its reach, so only the first reads the arrays
// and only the last writes them. This is the 3.5-D blocking of Nguyen and others (2010).

#include "spillway/detail/kernel/fused_march.hpp"

namespace spillway::detail::cuda {

/// What may differ from step to step: the kernel's captures, and the constants of the edges.
template <class Step, class Kernel, int Steps>
struct StepKernels {
  Kernel of[Steps];
  /// By step, axis and side. Its cells may have a constructor that empty braces cannot call.
  struct Constants {
    typename Step::Value of[Step::State::has_constants ? Steps : 1][3][2];
    Constants() { std::memset(static_cast<void*>(of), 0, sizeof(of)); }
  } constants;

  void set_constants(std::size_t step, const typename Step::State& state) {
    for (int axis = 0; axis < 3 && Step::State::has_constants; ++axis) {
      const int own = array_axis(Step::axes, axis);
      if (own < 0) continue;
      for (int side = 0; side < 2; ++side)
        constants.of[step][axis][side] = state.constants[own][side];
    }
  }
};

template <class Shape, class Kernels, std::size_t... I, class... Operands>
__device__ __forceinline__ void drive_fused(
    const FusedPlan& plan, const Kernels& kernels,
    const Bundle<std::index_sequence<I...>, Operands...>& all, const BlockLog& log) {
  using Form = Step<Operands...>;
  using T = typename Form::Value;
  using Output = Numbered<Form::output, typename Form::template At<Form::output>>;
  const T* const old = static_cast<const T*>(plan.old);
  const auto arrays = [&]<std::size_t At, class Operand>(const Numbered<At, Operand>& each) {
    if constexpr (At == Form::output) {
      return &old;
    } else if constexpr (is_position<Operand>) {
      return nullptr;
    } else {
      return &each.operand.data[0];
    }
  };
  using Memory = FusedMemory<Form, Shape>;
  const FusedBlock block(plan, blockIdx.x, Shape::sizes());
  const Seat<Shape, Form::axes> seat(plan, block);
  log.begin([&] { return seat.stores(); });
#pragma unroll 1
  for (int first = 0; first < block.turns; first += Shape::threads) {
    const int turn = first + static_cast<int>(threadIdx.x);
    if (turn < block.turns) Memory::offsets()[turn] = plan.axes[0].offset(block.corner[0] + turn);
  }
  __syncthreads();

  const auto march = [&]<Care How>(std::integral_constant<Care, How> /*care*/) {
    return FusedMarch<Form, Shape, Kernels, How>(plan, block, seat, kernels,
                                                 static_cast<const Output&>(all).operand.data[0])
        .run(InputFor<Form, Shape, I>(arrays(static_cast<const Numbered<I, Operands>&>(all)),
                                      shared_memory() + Memory::template ring_at<I>)...);
  };
  bool careful = block.at_end || block.splits_patch || plan.steps < Shape::steps;
  if (!careful) {
    const bool nans = block.at_wall ? march(std::integral_constant<Care, Care::walls>())
                                    : march(std::integral_constant<Care, Care::none>());
    // The block starts again. The second vote tells the compiler that the lanes agree.
    careful = __any_sync(whole_warp, __syncthreads_or(nans ? 1 : 0)) != 0;
  }
  if (careful) march(std::integral_constant<Care, Care::full>());
  log.end();
}

/// The shape for a block with so much shared memory.
template <class Step, int SharedBytes>
struct FusedShapeFor {
  static constexpr FusedSizes sizes = fused_sizes(Step::form(), SharedBytes);
  static constexpr int threads = warp_threads * sizes.warps;
  using type = FusedShape<sizes.steps, sizes.width, sizes.rows, sizes.warps, sizes.ahead>;
};

/// It does nothing where it is compiled for a card that has too little shared memory.
template <class Step, class Kernels, class Operands>
__global__ void __launch_bounds__(FusedShapeFor<Step, large_shared_bytes>::threads,
                                  FusedShapeFor<Step, large_shared_bytes>::sizes.blocks)
    fused_kernel([[maybe_unused]] const __grid_constant__ FusedPlan plan,
                 [[maybe_unused]] const __grid_constant__ Kernels kernels,
                 [[maybe_unused]] const __grid_constant__ Operands operands,
                 [[maybe_unused]] const BlockLog log) {
#ifdef __CUDA_ARCH__
  using Chosen = FusedShapeFor<Step, shared_bytes_for(__CUDA_ARCH__ / 10)>;
  if constexpr (Chosen::sizes.steps > 0) {
    static_assert(FusedMemory<Step, typename Chosen::type>::bytes <=
                  fused_shared_bytes(Step::form(), Chosen::sizes));
    drive_fused<typename Chosen::type>(plan, kernels, operands, log);
  }
#endif
}

template <class Step, class Kernels, class Operands>
struct FusedEntry {
  static constexpr auto function = &fused_kernel<Step, Kernels, Operands>;
};

}  // namespace spillway::detail::cuda
