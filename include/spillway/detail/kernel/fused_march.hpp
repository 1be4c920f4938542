#pragma once

// The loop of a fused kernel, as one thread runs it.

#include "spillway/detail/kernel/cells.hpp"
#include "spillway/detail/kernel/fused_inputs.hpp"

namespace spillway::detail::cuda {

/// In one instruction.
template <class T>
__device__ __forceinline__ bool either_is_nan(T a, T b) {
  return !(a <= b) && !(a > b);
}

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
  static constexpr int margin = Step::template radius<0> * Shape::steps;
  static constexpr int most_turns = Step::axes > 1 ? longest_fused_run + 2 * margin : 1;

  template <std::size_t Input>
  static constexpr std::size_t ring_at =
      ((I < Input ? InputFor<Step, Shape, I>::shared_bytes : 0) + ...);
  static constexpr std::size_t planes_at = ring_at<sizeof...(I)>;
  static constexpr std::size_t offsets_at = planes_at + sizeof(typename Step::Value) *
                                                            (Shape::steps - 1) * planes_per_step *
                                                            Shape::tile_cells;
  static constexpr std::size_t bytes = offsets_at + most_turns * sizeof(std::int64_t);

  __device__ static std::int64_t* offsets() {
    return reinterpret_cast<std::int64_t*>(shared_memory() + offsets_at);
  }
};

/// A march's speed is set by the number of its instructions, so each block runs the simplest form
/// that serves it. The first two take all the steps that the shape has, and only look for NaNs
/// where they should make them `storable`.
enum class Care : std::uint8_t {
  none,   ///< It applies no edge rule.
  walls,  ///< It applies those of the rows and the columns, at faces that lie between patches.
  full,
};

/// A step that treats the cells at the faces apart may have `away<M0, M1, M2>`, which is called in
/// place of it for cells that are so far from the faces of each axis that is not periodic.
template <class Kernel>
concept KnowsFaces = Kernel::knows_faces;

/// It uses nothing that it reads beyond a face.
template <class Kernel>
concept IgnoresEdges = Kernel::ignores_edges;

/// One thread's march through its block's run of planes. On turn `t`, plane `t` of those that the
/// block reads is the newest, and step `s` computes plane `t - (s + 1) * reach`.
template <class Step, class Shape, class Kernels, Care How>
class FusedMarch {
  using T = typename Step::Value;
  using Memory = FusedMemory<Step, Shape>;
  using Where = Seat<Shape, Step::axes>;
  using TimeLevel = Level<Step, Shape>;
  using Cells = typename TimeLevel::Cells;
  static constexpr bool careful = How == Care::full;
  static constexpr int steps = Shape::steps;
  static constexpr int reach = Step::template radius<0>;
  using Kernel = std::remove_extent_t<decltype(Kernels::of)>;

  /// How far the cells that results depend on are from the faces of one of the array's axes.
  SPILLWAY_HOST_DEVICE static constexpr int margin(int axis) {
    const bool clear = How == Care::none || (axis == 0 && Step::axes > 1);
    return clear ? most_of(Step::State::below(axis), Step::State::above(axis)) : 0;
  }

 public:
  __device__ __forceinline__ FusedMarch(const FusedPlan& plan, const FusedBlock& block,
                                        const Where& seat, const Kernels& kernels, T* output)
      : plan_(plan), block_(block), seat_(seat), kernels_(kernels), output_(output) {
    if (How == Care::none) return;
    const Faces& rows = plan.axes[1].edges;
    const Faces& columns = plan.axes[2].edges;
    at_row_face_ =
        rows.meet(row(), Shape::rows) && rows.crossed(row(), Shape::rows, Step::template radius<1>);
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
    // Two turns in a row spare half the moves between registers. More would overflow the cache of
    // instructions, and with two axes they gain nothing.
    constexpr int unroll = !careful && Step::axes == 3 ? 2 : 1;
#pragma unroll 1
    for (int turn = 0; turn < block_.turns; turn += unroll) {
      take_turn(turn, unroll == 2 ? 0 : turn & 1, state, output, inputs...);
      if constexpr (unroll == 2) take_turn(turn + 1, 1, state, output, inputs...);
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
        careful && planes().edges.crossed(newest - steps * reach, (steps - 1) * reach + 1, reach);
    const bool unusual =
        careful && (at_end || at_row_face_ || at_column_face_ || plan_.steps < steps);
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
      const T* shared =
          step > 0 ? publish(step, side) : state.ring.plane(reach - TimeLevel::gathered);
      level.gather(shared);
      if (Step::two_levels && step + 1 == steps) store(step, turn, cells);
      if (How == Care::walls || unusual) {
        const int shortest = step + (Step::two_levels ? 1 : 0);
        if (careful && shortest >= 2 && shortest < steps) store(step, turn, cells);
        if constexpr (!IgnoresEdges<Kernel>) apply_edges(step, plane, at_end);
      }
      if constexpr (Step::two_levels) {
        step == 0 ? TimeLevel::load(cells, output.ring.plane(0))
                  : levels_[most_of(step - 1, 0)].get(-reach, cells);
      }
      compute(step, planes().position(plane), cells, inputs...);
      if (!careful) note_nans(cells);
    }
    store(steps, turn, cells);
    fetch(turn + Shape::ahead, false, inputs...);
  }

  __device__ __forceinline__ void apply_edges(int step, int plane, bool at_end) {
    const auto& constants = kernels_.constants.of[Step::State::has_constants ? step : 0];
    const Faces& rows = plan_.axes[1].edges;
    const Faces& columns = plan_.axes[2].edges;
    const auto never = [](int /*j*/, int /*i*/) { return false; };
    const auto has_constant = [&](int j, int i) {
      return Step::State::corners &&
             (rows.is_constant(row() + j) || columns.is_constant(column() + i));
    };
    if (at_row_face_) levels_[step].template fold<1, careful>(rows, row(), constants[1], never);
    // Every warp at a face of the columns has such a lane, so a branch would spare none.
    if (at_column_face_ || !careful)
      levels_[step].template fold<2, careful>(columns, column(), constants[2], never);
    if (at_end)
      levels_[step].template fold<0, true>(planes().edges, plane, constants[0], has_constant);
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
      if constexpr (!careful && KnowsFaces<Kernel>) {
        kernels_.of[step].template away<margin(0), margin(1), margin(2)>(inputs.argument(now)...);
      } else {
        kernels_.of[step](inputs.argument(now)...);
      }
      cells[row][column] = careful ? storable(result) : result;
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
    const int wanted = careful ? plan_.steps : steps;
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

}  // namespace spillway::detail::cuda
