#pragma once

// Several steps of a stencil in one kernel. A block takes a tile of rows and columns and marches
// along axis 0. Each step trails the one before by its reach, so only the first reads the arrays
// and only the last writes them. This is the 3.5-D blocking of Nguyen and others (2010).

#include "spillway/detail/kernel/cells.hpp"
#include "spillway/detail/kernel/fused_inputs.hpp"

namespace spillway::detail::cuda {

/// In one instruction.
template <class T>
__device__ __forceinline__ bool either_is_nan(T a, T b) {
  return !(a <= b) && !(a > b);
}

/// What may differ from step to step: the kernel's captures, and the constants of the edges.
template <class Step, class Kernel, int Steps>
struct StepKernels {
  Kernel of[Steps];
  typename Step::Value constants[Step::State::has_constants ? Steps : 1][3][2];

  void set_constants(std::size_t step, const typename Step::State& state) {
    for (int axis = 0; axis < 3 && Step::State::has_constants; ++axis) {
      const int own = array_axis(Step::axes, axis);
      if (own < 0) continue;
      for (int side = 0; side < 2; ++side) constants[step][axis][side] = state.constants[own][side];
    }
  }
};

/// Where things are in a block's shared memory: the inputs' rings, the planes that each step but
/// the first publishes, and the offsets of the planes that it reads.
template <class Step, class Shape, class Indices = typename Step::Indices>
struct FusedMemory;

template <class Step, class Shape, std::size_t... I>
struct FusedMemory<Step, Shape, std::index_sequence<I...>> {
  /// Warps with a star publish a plane one turn before it is gathered, so that one barrier a turn
  /// serves all the steps. That takes two planes for each.
  static constexpr bool early =
      Shape::warps > 1 && Level<Step, Shape>::gathered < Step::template radius<0>;
  static constexpr int planes_per_step = Shape::warps == 1 ? 0 : (early ? 2 : 1);
  static constexpr int most_turns =
      Step::axes > 1 ? longest_fused_run + 2 * Shape::steps * Step::template radius<0> : 1;

  template <std::size_t Input>
  static constexpr std::size_t ring_at =
      ((I < Input ? InputFor<Step, Shape, I>::shared_bytes : 0) + ...);
  static constexpr std::size_t planes_at = ring_at<sizeof...(I)>;
  static constexpr std::size_t offsets_at =
      planes_at + sizeof(typename Step::Value) * (Shape::steps - 1) * planes_per_step * Shape::tile_cells;
  static constexpr std::size_t bytes = offsets_at + most_turns * sizeof(std::int64_t);

  __device__ static std::int64_t* offsets() {
    return reinterpret_cast<std::int64_t*>(shared_memory() + offsets_at);
  }
};

/// One thread's march through its block's run of planes. On turn `t`, plane `t` of those that the
/// block reads is the newest, and step `s` computes plane `t - (s + 1) * reach`.
///
/// Its speed is set by the number of instructions, so it has two forms. The `Careful` one can do
/// everything. The other has no branch between its steps: it applies no edge rule, takes all the
/// steps that the shape has, and only looks for NaNs where it should make them `storable`.
template <class Step, class Shape, class Kernels, bool Careful>
class FusedMarch {
  using T = typename Step::Value;
  using Memory = FusedMemory<Step, Shape>;
  using Where = Seat<Shape, Step::axes>;
  using TimeLevel = Level<Step, Shape>;
  using Cells = typename TimeLevel::Cells;
  static constexpr int steps = Shape::steps;
  static constexpr int reach = Step::template radius<0>;

 public:
  __device__ __forceinline__ FusedMarch(const FusedPlan& plan, const FusedBlock& block,
                                        const Where& seat, const Kernels& kernels, T* output)
      : plan_(plan), block_(block), seat_(seat), kernels_(kernels), output_(output) {
    if (!Careful || !block.at_face) return;
    const Faces& rows = plan.axes[1].edges;
    const Faces& columns = plan.axes[2].edges;
    at_row_face_ = rows.meet(row(), Shape::rows) &&
                   rows.crossed(row(), Shape::rows, Step::template radius<1>);
    at_column_face_ = columns.meet(column(), Shape::width) &&
                      columns.crossed(column(), Shape::width, Step::template radius<2>);
  }

  /// True if this thread has left a NaN as it was computed.
  template <class... Inputs>
  __device__ __forceinline__ bool run(Inputs... inputs) {
    const auto& state = std::get<Step::state>(std::tie(inputs...));
    const auto& output = std::get<Step::output>(std::tie(inputs...));
#pragma unroll 1
    for (int turn = -most_of(Inputs::live...); turn < Shape::ahead; ++turn) {
      (inputs.advance(), ...);
      fetch(turn, true, inputs...);
    }
    await_copies<Shape::ahead - 1>();
    start_levels(state.ring.plane(-1)[Where::in_plane()]);
    constexpr int unroll = Careful ? 1 : Shape::unroll;
#pragma unroll 1
    for (int turn = 0; turn < block_.turns; turn += unroll) {
      take_turn(turn, unroll == 2 ? 0 : turn & 1, state, output, inputs...);
      if constexpr (unroll > 1) take_turn(turn + 1, unroll == 2 ? 1 : ~turn & 1, state, output, inputs...);
      if constexpr (unroll > 2) take_turn(turn + 2, turn & 1, state, output, inputs...);
    }
    return nans_ != 0;
  }

 private:
  /// Until a step has all its planes, it works on copies of a real cell.
  __device__ __forceinline__ void start_levels(const T value) {
    SPILLWAY_UNROLL
    for (int step = 0; step < steps; ++step) {
      levels_[step].fill(value);
      if (Memory::early && step > 0) publish(step, 1);
    }
  }

  /// Every step runs on every turn, also those beyond the launch's last, and all that is `unusual`
  /// is in one branch. With more branches, most instructions would move values between registers.
  template <class State, class Output, class... Inputs>
  __device__ __forceinline__ void take_turn(int turn, int side, const State& state,
                                            const Output& output, Inputs&... inputs) {
    const int newest = block_.corner[0] + turn;
    const bool at_end =
        planes().edges.crossed(newest - steps * reach, (steps - 1) * reach + 1, reach);
    const bool unusual =
        Careful && (at_end || at_row_face_ || at_column_face_ || plan_.steps < steps);
    await_copies<Shape::ahead - 1>();
    (inputs.advance(), ...);
    Cells cells;
    TimeLevel::load(cells, state.ring.plane(0));
    if (Shape::warps > 1 || !Step::plain_coefficients) __syncthreads();
    SPILLWAY_UNROLL
    for (int step = 0; step < steps; ++step) {
      const int plane = newest - (step + 1) * reach;
      TimeLevel& level = levels_[step];
      level.push(cells);
      if (Shape::reload && step == 0) level.reload(-1, state.ring.plane(2));
      const T* shared = step > 0 ? publish(step, side)
                                 : state.ring.plane(reach - TimeLevel::gathered);
      level.gather(shared);
      if (Step::two_levels && step + 1 == steps) store(step, turn, cells);
      if (unusual) {
        const int shortest = step + (Step::two_levels ? 1 : 0);
        if (shortest >= 2 && shortest < steps) store(step, turn, cells);
        apply_edges(step, plane, at_end);
      }
      if constexpr (Step::two_levels) {
        step == 0 ? TimeLevel::load(cells, output.ring.plane(0))
                  : levels_[most_of(step - 1, 0)].get(-reach, cells);
      }
      compute(step, planes().position(plane), cells, inputs...);
      if (!Careful) note_nans(cells);
    }
    store(steps, turn, cells);
    fetch(turn + Shape::ahead, false, inputs...);
  }

  __device__ __forceinline__ void apply_edges(int step, int plane, bool at_end) {
    const auto& constants = kernels_.constants[Step::State::has_constants ? step : 0];
    const Faces& rows = plan_.axes[1].edges;
    const Faces& columns = plan_.axes[2].edges;
    const auto never = [](int /*j*/, int /*i*/) { return false; };
    const auto has_constant = [&](int j, int i) {
      return Step::State::corners && (rows.is_constant(row() + j) || columns.is_constant(column() + i));
    };
    if (at_row_face_) levels_[step].template fold<1>(rows, row(), constants[1], never);
    if (at_column_face_) levels_[step].template fold<2>(columns, column(), constants[2], never);
    if (at_end) levels_[step].template fold<0>(planes().edges, plane, constants[0], has_constant);
  }

  /// With two levels, `cells` comes with the state before last.
  template <class... Inputs>
  __device__ __forceinline__ void compute(int step, std::int64_t plane, Cells& cells,
                                          Inputs&... inputs) const {
    SPILLWAY_UNROLL
    for (int cell = 0; cell < Shape::rows * Shape::width; ++cell) {
      const int row = cell / Shape::width;
      const int column = cell % Shape::width;
      T result = Step::two_levels ? cells[row][column] : T();
      const Turn<Step, Shape> now{seat_, levels_[step], result, plane, step, row, column};
      kernels_.of[step](inputs.argument(now)...);
      cells[row][column] = Careful ? storable(result) : result;
    }
  }

  __device__ __forceinline__ void note_nans(const Cells& cells) {
    if constexpr (std::is_floating_point_v<T>) {
      bool found = false;
      SPILLWAY_UNROLL
      for (int cell = 0; cell < Shape::rows * Shape::width; cell += 2) {
        const T* pair = &cells[cell / Shape::width][cell % Shape::width];
        found |= either_is_nan(pair[0], pair[1]);
      }
      nans_ = found ? 1 : nans_;
#ifdef __CUDA_ARCH__
      asm volatile("" : "+r"(nans_));  // Otherwise all the cells are kept, and compared later.
#endif
    }
  }

  template <class... Inputs>
  __device__ __forceinline__ void fetch(int turn, bool early, Inputs&... inputs) const {
    if (turn < block_.turns) (inputs.fetch(seat_, Memory::offsets(), turn, early), ...);
    commit_copies();
  }

  /// Returns the plane that `step` gathers from on a turn of this `side`, even or odd.
  __device__ __forceinline__ const T* publish(int step, int side) {
    T* const own = reinterpret_cast<T*>(shared_memory() + Memory::planes_at) +
                   (step - 1) * Memory::planes_per_step * Shape::tile_cells;
    if constexpr (Memory::early) {
      levels_[step].publish(1, own + side * Shape::tile_cells);
      return own + (1 - side) * Shape::tile_cells;
    } else {
      if (Step::template radius<1> > 0) {
        levels_[step].publish(TimeLevel::gathered, own);
        __syncthreads();
      }
      return own;
    }
  }

  /// Stores the cells that have had `taken` steps, if they are among this block's results.
  __device__ __forceinline__ void store(int taken, int turn, const Cells& cells) const {
    const int wanted = Careful ? plan_.steps : steps;
    if (taken != wanted && !(Step::two_levels && taken + 1 == wanted)) return;
    const int plane = turn - taken * reach;
    if (plane < wanted * reach || plane >= block_.turns - wanted * reach) return;
    T* const array = taken == wanted ? output_ : static_cast<T*>(plan_.before_last);
    seat_.store(array + std::int64_t{block_.corner[0] + plane} * planes().stride, cells);
  }

  [[nodiscard]] __device__ const FusedAxis& planes() const { return plan_.axes[0]; }
  [[nodiscard]] __device__ int row() const { return block_.corner[1] + Where::row(); }
  [[nodiscard]] __device__ int column() const { return block_.corner[2] + Where::column(); }

  const FusedPlan& plan_;
  const FusedBlock& block_;
  const Where& seat_;
  const Kernels& kernels_;
  T* output_;
  int nans_ = 0;
  bool at_row_face_ = false;  ///< The patch reads beyond one.
  bool at_column_face_ = false;
  TimeLevel levels_[steps];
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
  const FusedBlock block(plan, blockIdx.x, Shape::tile_rows, Shape::tile_columns);
  const Seat<Shape, Form::axes> seat(plan, block.corner);
  log.begin([&] { return seat.stores(); });
#pragma unroll 1
  for (int first = 0; first < block.turns; first += Shape::threads) {
    const int turn = first + static_cast<int>(threadIdx.x);
    if (turn < block.turns) Memory::offsets()[turn] = plan.axes[0].offset(block.corner[0] + turn);
  }
  __syncthreads();

  const auto march = [&](auto careful) {
    return FusedMarch<Form, Shape, Kernels, decltype(careful)::value>(
               plan, block, seat, kernels, static_cast<const Output&>(all).operand.data[0])
        .run(InputFor<Form, Shape, I>(arrays(static_cast<const Numbered<I, Operands>&>(all)),
                                      shared_memory() + Memory::template ring_at<I>)...);
  };
  bool careful = block.at_face || block.at_end || plan.steps < Shape::steps;
  if (!careful) {
    const int nans = __syncthreads_or(march(std::false_type()) ? 1 : 0);
    careful = __any_sync(whole_warp, nans) != 0;  // So the compiler knows that lanes agree.
  }
  if (careful) march(std::true_type());
  log.end();
}

/// The shape for a block with so much shared memory.
template <class Step, int SharedBytes>
struct FusedShapeFor {
  static constexpr FusedSizes sizes = fused_sizes(Step::form(), SharedBytes);
  using type = FusedShape<sizes.steps, sizes.width, sizes.rows, sizes.warps, sizes.ahead,
                          Step::axes == 1 ? 1 : (Step::axes == 2 ? 3 : 2), false>;
};

/// It does nothing where it is compiled for a card that has too little shared memory.
template <class Step, class Kernels, class Operands>
__global__ void __launch_bounds__(
    warp_threads* FusedShapeFor<Step, large_shared_bytes>::sizes.warps,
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

}  // namespace spillway::detail::cuda
