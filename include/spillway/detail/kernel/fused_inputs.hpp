#pragma once

// The operands of a fused kernel as one thread sees them. Each array passes through a ring in
// shared memory, which is as deep as the steps that read it lie apart.

#include "spillway/detail/kernel/fused_level.hpp"

namespace spillway::detail::cuda {

/// The planes that a block has fetched of `Count` arrays, in shared memory. All its threads may
/// read the newest `Live`. Of the one before, each may read its own patch until it fetches the
/// next.
template <class T, int Count, class Shape, int Live>
class PlaneRing {
  static constexpr int slots = Live + Shape::ahead;

 public:
  static constexpr std::size_t bytes = sizeof(T) * slots * Count * Shape::tile_cells;

  __device__ explicit PlaneRing(std::byte* shared) : cells_(reinterpret_cast<T*>(shared)) {}

  /// Makes the next plane the newest. The one to fetch then has the age `-ahead`.
  __device__ void advance() { newest_ = newest_ + 1 < slots ? newest_ + 1 : 0; }

  [[nodiscard]] __host__ __device__ T* plane(int age, int component = 0) const {
    int slot = newest_ - age;
    if (age > 0 && slot < 0) slot += slots;
    if (age < 0 && slot >= slots) slot -= slots;
    return cells_ + (slot * Count + component) * Shape::tile_cells;
  }

 private:
  T* cells_;
  int newest_ = 0;
};

/// One cell of one step.
template <class Step, class Shape>
struct Turn {
  const Seat<Shape, Step::axes>& seat;
  const Level<Step, Shape>& level;
  typename Step::Value& result;
  std::int64_t plane;  ///< Its position, if the kernel asks for that.
  int step;
  int row;
  int column;
};

/// An array that is fetched `Delay` planes after the state, and of which `Live` planes are kept.
template <class Operand, class Shape, int Delay, int Live>
struct Fetched {
  using T = typename Operand::Value;
  using Ring = PlaneRing<T, Operand::count, Shape, Live>;
  static constexpr std::size_t shared_bytes = Ring::bytes;
  static constexpr int live = Live;

  const T* const* data;
  Ring ring;

  __device__ Fetched(const T* const* arrays, std::byte* shared) : data(arrays), ring(shared) {}

  __device__ void advance() { ring.advance(); }

  /// `planes` has the offsets of those that the block reads. The turn may be so `early` that it
  /// has none, and the ring is then filled with the first.
  __device__ __forceinline__ void fetch(const auto& seat, const std::int64_t* planes, int turn,
                                        bool early) const {
    if (early && turn < -Live) return;
    const std::int64_t offset = planes[early || Delay > 0 ? most_of(turn - Delay, 0) : turn];
    SPILLWAY_UNROLL
    for (int k = 0; k < Operand::count; ++k) {
      seat.fetch(ring.plane(-Shape::ahead, k), data[k] + offset);
    }
  }

  /// Told of the alignment, the compiler joins the loads of neighbours into wide ones.
  [[nodiscard]] __host__ __device__ const T* patch(int age, int component, int at) const {
    return static_cast<const T*>(__builtin_assume_aligned(
        ring.plane(age, component) + at, least_of(Shape::width * sizeof(T), widest_load)));
  }
};

struct NotFetched {
  static constexpr std::size_t shared_bytes = 0;
  static constexpr int live = 0;

  __device__ NotFetched(auto /*arrays*/, std::byte* /*shared*/) {}
  __device__ void advance() const {}
  __device__ void fetch(const auto& /*seat*/, const std::int64_t* /*planes*/, int /*turn*/,
                        bool /*early*/) const {}
};

template <class Step, class Shape>
struct PositionInput : NotFetched {
  using NotFetched::NotFetched;

  [[nodiscard]] __device__ Index<Step::axes> argument(const Turn<Step, Shape>& turn) const {
    return turn.seat.position(turn.plane, turn.row, turn.column);
  }
};

/// With two levels, it fetches the state before last for the first step.
template <class Step, class Shape, class Operand = typename Step::template At<Step::output>>
struct OutputInput
    : std::conditional_t<Step::two_levels, Fetched<Operand, Shape, Step::template radius<0>, 0>,
                         NotFetched> {
  __device__ OutputInput(const typename Step::Value* const* old, std::byte* shared)
      : std::conditional_t<Step::two_levels, Fetched<Operand, Shape, Step::template radius<0>, 0>,
                           NotFetched>(old, shared) {}

  [[nodiscard]] __device__ typename Operand::Argument argument(
      const Turn<Step, Shape>& turn) const {
    return turn.result;
  }
};

template <class Step, class Shape>
struct StateInput : Fetched<typename Step::State, Shape, 0,
                            Step::template radius<0> - Level<Step, Shape>::gathered + 1> {
  using StateInput::Fetched::Fetched;

  // NOLINTNEXTLINE(modernize-use-nodiscard): nvcc 12 would warn of the attribute.
  __device__ auto argument(const Turn<Step, Shape>& turn) const {
    return Step::State::argument(turn.level, turn.row * Shape::width + turn.column);
  }
};

template <class Operand>
struct ValuesOf {
  using type = typename Operand::Values;
};
template <StencilRead Operand>
struct ValuesOf<Operand> {
  using type = NoArray;
};

/// The edge rules of a coefficient with a reach are applied as it is fetched.
template <class Step, class Shape, class Operand, int Reach = radius_of<Operand>(0),
          int Lag = Step::template radius<0>>
struct CoefficientInput
    : Fetched<Operand, Shape, Lag - Reach,
              (Shape::steps - 1) * Lag + (StencilRead<Operand> ? 2 * Reach + 1 : 0)> {
  using CoefficientInput::Fetched::Fetched;
  using Where = Seat<Shape, Step::axes>;

  __device__ decltype(auto) argument(const Turn<Step, Shape>& turn) {
    row_ = Where::row();
    column_ = Where::column();
    const int cell = (turn.step * Shape::rows + turn.row) * Shape::width + turn.column;
    if constexpr (StencilRead<Operand>) {
      return Operand::argument(*this, cell);
    } else {
      SPILLWAY_UNROLL
      for (int k = 0; k < Operand::count; ++k)
        Operand::at(values_, k) = neighbour(k, cell, 0, 0, 0);
      return static_cast<typename Operand::Argument>(values_);
    }
  }

  [[nodiscard]] __host__ __device__ typename Operand::Value neighbour(int component, int cell,
                                                                      int d0, int d1,
                                                                      int d2) const {
    const Offsets by = offsets_of<Step::axes>(d0, d1, d2);
    const int age = cell / (Shape::rows * Shape::width) * Lag + Reach - by.plane;
    const int row =
        within<Shape::rows, Shape::tile_rows>(row_, cell / Shape::width % Shape::rows + by.row);
    const int column =
        within<Shape::width, Shape::tile_columns>(column_, cell % Shape::width + by.column);
    return this->patch(age, component,
                       row_ * Shape::tile_columns + column_)[row * Shape::tile_columns + column];
  }

 private:
  /// Keeps an offset from the patch's `first` row or column inside the tile.
  template <int InPatch, int InTile>
  __host__ __device__ static int within(int first, int offset) {
    if (offset < 0) return most_of(offset, -first);
    return offset < InPatch ? offset : least_of(offset, InTile - 1 - first);
  }

  int row_ = 0;
  int column_ = 0;
  typename ValuesOf<Operand>::type values_;  ///< What the kernel is handed a reference to.
};

/// What serves operand `I` of a step.
template <class Step, class Shape, int I, class Operand = typename Step::template At<I>>
using InputFor = std::conditional_t<
    I == Step::output, OutputInput<Step, Shape>,
    std::conditional_t<I == Step::state, StateInput<Step, Shape>,
                       std::conditional_t<is_position<Operand>, PositionInput<Step, Shape>,
                                          CoefficientInput<Step, Shape, Operand>>>>;

}  // namespace spillway::detail::cuda
