#pragma once

// Each warp works alone, through a ring of cells in shared memory, and so never waits for another.
// At each turn its lanes bring in 32 cells, find the flux through the 32 faces whose stencils those
// complete, and finish the cells before those faces. All that a turn needs from global memory is
// copied to shared memory while it finds the flux, which hides the wait and takes no registers.

#include <cstdint>
#include <type_traits>

#include "spillway/block_log.hpp"
#include "weno/gpu/prefetch.hpp"
#include "weno/gpu/sweep_runs.hpp"

namespace spillway::weno::gpu {

/// Which of a lane's last 2 R + 1 cells are rough, with the newest as the highest bit.
template <int R>
class Roughness {
 public:
  __device__ void add(bool newest, bool in_a_row) {
    if (in_a_row) {
      const unsigned now = __ballot_sync(~0U, newest);
      bits_ = __funnelshift_rc(__funnelshift_l(before_, now, 2 * R), now >> (lanes - 2 * R),
                               threadIdx.x);
      before_ = now;
    } else {
      bits_ = bits_ >> 1U | (newest ? 1U << 2 * R : 0);
    }
    bits_ &= (2U << 2 * R) - 1;
  }

  [[nodiscard]] __device__ bool near_face() const { return bits_ > 1; }
  [[nodiscard]] __device__ bool near_cell() const { return bits_ > 0; }

  /// Whether any lane of the warp is going to meet a rough cell.
  template <class T>
  __device__ static bool ahead(Cursor<R, std::int64_t> cursor, const Sweep<T>& sweep) {
    constexpr int batch = 16;  // Loads in flight.
    unsigned found = 0;
    for (int turn = 0; turn < cursor.turns && found == 0; turn += batch) {
      std::uint8_t marks[batch];
      WENO_UNROLL
      for (int i = 0; i < batch;
           ++i, cursor.advance(sweep.block, sweep.axis == 0, sweep.block.stride[sweep.axis]))
        marks[i] = turn + i < cursor.turns ? sweep.block.rough[cursor.at] : 0;
      WENO_UNROLL
      for (const std::uint8_t mark : marks) found |= mark;
    }
    return __any_sync(~0U, found != 0) != 0;
  }

 private:
  unsigned bits_ = 0;
  unsigned before_ = 0;
};

/// What a kernel is compiled for. The flux leaves few registers and few slots to issue other
/// instructions, so each has only the code that it needs.
enum class Form : std::uint8_t {
  rows,     ///< Along x, in three axes, with offsets of 32 bits.
  columns,  ///< The same along y or z.
  plain,    ///< Any sweep of the WENO flux.
  general,  ///< The central flux too, and either weights.
};

WENO_INLINE constexpr bool is_lean(Form form) {
  return form == Form::rows || form == Form::columns;
}

template <int R, class T, Form F>
struct SweepMemory {
  /// The ring's last cells are repeated before it, so that a stencil along x is in one piece.
  static constexpr int lead = F == Form::columns ? 0 : 2 * R;
  static constexpr int ring = (F == Form::rows ? 2 : 2 * R) * lanes;
  static constexpr int pitch = lead + ring;

  T fields[sweep_fields][pitch];
  T newest[5][lanes];
  T so_far[5][lanes];
  T base[5][lanes];

  /// Puts the fields of a lane's newest cell into the ring.
  __device__ __forceinline__ void bring_in(int lane, int slot, bool in_a_row, T gamma) {
    const auto values = sweep_fields_of(copied(newest, lane, 3), gamma);
    WENO_UNROLL
    for (int field = 0; field < sweep_fields; ++field) fields[field][slot] = values[field];
    if (in_a_row && slot >= ring) {
      WENO_UNROLL
      for (int field = 0; field < sweep_fields; ++field) fields[field][slot - ring] = values[field];
    }
    __syncwarp();
  }

  /// The `cells(s, field)` of the stencil that ends at `slot`.
  __device__ __forceinline__ auto stencil(int slot, bool in_a_row) const {
    std::array<const T*, 2 * R> cells;
    WENO_UNROLL
    for (int s = 0; s < 2 * R; ++s) {
      const int place = slot - (2 * R - 1 - s) * (in_a_row ? 1 : lanes);
      cells[s] = &fields[0][!in_a_row && place < lead ? place + ring : place];
    }
    return [cells](int s, int field) { return cells[s][field * pitch]; };
  }
};

/// Whether a thread keeps its whole stencil in registers. In FP64 that leaves room for few warps,
/// but it spares half the reads of shared memory, and the card is bound by its power.
template <int R, class T>
WENO_INLINE constexpr bool keeps_stencil(Form form) {
  return sizeof(T) == 4 ? R <= 3 : is_lean(form);
}

/// Blocks on a multiprocessor: as many as leave the flux enough registers not to spill.
template <int R, class T>
constexpr int sweep_blocks(Form form) {
  if (is_lean(form)) return sizeof(T) == 4 ? 10 : 4;
  return (sizeof(T) == 4 || R == 2 ? 8 : (R == 3 ? 6 : 4)) -
         (form == Form::general && R <= 3 ? 2 : 0);
}

/// All the lanes call it.
template <int R, class T, Form F, class Cells>
__device__ __forceinline__ State<T> flux_of(const Cells& cells, const FluxSettings<T>& settings,
                                            bool rough) {
  constexpr Lanes order = keeps_stencil<R, T>(F) ? Lanes::apart : Lanes::together;
  constexpr bool general = F == Form::general;
  State<T> flux = {};
  if (!general || __any_sync(~0U, rough) != 0) flux = face_flux<R, T, order>(cells, settings);
  if (general && !rough) flux = central_face_flux<R, T>(cells, settings.per_gamma_less_one);
  return flux;
}

/// The first lane gets what the last had in the turn before.
template <class T>
__device__ __forceinline__ State<T> from_lane_before(const State<T>& flux, const State<T>& previous,
                                                     int lane) {
  State<T> before;
  WENO_UNROLL
  for (int k = 0; k < 5; ++k)
    before[k] = __shfl_sync(~0U, lane == lanes - 1 ? previous[k] : flux[k], lane + lanes - 1);
  return before;
}

/// Up to order 5, choosing the weights at run time costs a sixth of the speed, so `W` fixes them.
template <int R, class T, Weights W, Form F>
__global__ void __launch_bounds__(sweep_warps* lanes, sweep_blocks<R, T>(F))
    sweep_kernel(const __grid_constant__ Sweep<T> sweep, const Runs runs, const BlockLog log) {
  using Memory = SweepMemory<R, T, F>;
  using Offset = std::conditional_t<is_lean(F), int, std::int64_t>;
  constexpr bool general = F == Form::general;
  extern __shared__ double shared_memory[];
  Memory& memory = reinterpret_cast<Memory*>(shared_memory)[threadIdx.y];
  const Block<T>& block = sweep.block;
  const int lane = static_cast<int>(threadIdx.x);
  const std::int64_t warp = std::int64_t{blockIdx.x} * sweep_warps + threadIdx.y;
  log.begin([&] { return warp < runs.columns * runs.count; });
  if (warp >= runs.columns * runs.count) return;

  FluxSettings<T> settings = sweep.flux;
  if (R <= 3 && !general) settings.weights = W;
  if (is_lean(F)) settings.axes = 3;
  const bool in_a_row = F == Form::rows || (F != Form::columns && sweep.axis == 0);
  const bool first = F == Form::rows || (F != Form::columns && sweep.first);
  const bool last = F != Form::rows && sweep.last;
  const auto stride = static_cast<Offset>(F == Form::rows ? 1 : block.stride[sweep.axis]);
  Cursor<R, Offset> cursor(block, F == Form::rows ? 0 : sweep.axis, runs, warp, lane);
  int turns = __shfl_sync(~0U, cursor.turns, 0);
  if constexpr (general) {
    if (sweep.mends && !Roughness<R>::ahead(cursor, sweep)) turns = 0;
  }

  WENO_UNROLL
  for (int k = 0; k < 5; ++k) memory.newest[k][lane] = k == mass || k == energy ? 1 : 0;
  if (cursor.turns > 0 && turns > 0)
    copy_async(memory.newest, lane, block.q, cursor.at, settings.axes);
  __pipeline_commit();
  __pipeline_wait_prior(0);

  State<T> previous = {};
  Roughness<R> roughness;
  int slot = Memory::lead + lane;
#pragma unroll 1
  for (int turn = 0; turn < turns; ++turn) {
    memory.bring_in(lane, slot, in_a_row, settings.gamma);
    const Offset at = cursor.at - R * stride;
    bool finishes =
        turn < cursor.turns &&
        (in_a_row ? cursor.along >= 2 * R && turn * lanes + lane >= 2 * R : turn >= 2 * R);
    if constexpr (general) {
      roughness.add(block.rough != nullptr && turn < cursor.turns && block.rough[cursor.at] != 0,
                    in_a_row);
      finishes = finishes && (!sweep.mends || roughness.near_cell());
    }
    const T squeeze =
        finishes ? block.squeeze(F == Form::rows ? 0 : sweep.axis, cursor.along - 2 * R) : T(1);
    cursor.advance(block, in_a_row, stride);
    if (turn + 1 < cursor.turns) copy_async(memory.newest, lane, block.q, cursor.at, settings.axes);
    if (finishes && !first) copy_async(memory.so_far, lane, block.next, at, settings.axes);
    if (finishes && last) copy_async(memory.base, lane, block.base, at, settings.axes);
    __pipeline_commit();

    const auto cells = memory.stencil(slot, in_a_row);
    State<T> flux = {};
    // In the first turn of a row some lanes have no stencil yet, and their flux goes unused.
    if (in_a_row || turn >= 2 * R - 1)
      flux = flux_of<R, T, F>(cells, settings, roughness.near_face());
    const State<T> inflow = in_a_row ? from_lane_before(flux, previous, lane) : previous;
    __pipeline_wait_prior(0);
    if (finishes) {
      WENO_UNROLL
      for (int k = 0; k < 5; ++k) {
        if (!has_component(settings.axes, k)) continue;
        const T change =
            sweep.change(squeeze, inflow[k], flux[k], first ? T(0) : memory.so_far[k][lane]);
        block.next[k][at] =
            last ? sweep.finished(change, cells(R - 1, k), memory.base[k][lane]) : change;
      }
    }
    previous = flux;
    slot = slot + lanes < Memory::pitch ? slot + lanes : Memory::lead + lane;
    __syncwarp();
  }
  log.end();
}

}  // namespace spillway::weno::gpu
