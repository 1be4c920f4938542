#pragma once

// What the public templates hand to the compiled library, and what it hands back to run a launch.

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "spillway/block_log.hpp"
#include "spillway/detail/host/handle.hpp"
#include "spillway/detail/kernel/fold.hpp"
#include "spillway/detail/kernel/geometry.hpp"
#include "spillway/detail/kernel/step_form.hpp"
#include "spillway/detail/kernel/stray.hpp"
#include "spillway/shape.hpp"

struct CUstream_st;

namespace spillway::detail {

class ThreadPool;

/// A number of cells below and above, on each axis.
struct Margin {
  Index3 below;
  Index3 above;
  friend bool operator==(const Margin&, const Margin&) = default;
};

/// How a launch reads around each cell.
struct Stencil {
  Margin reach;
  std::array<AxisRules, 3> rules;
  bool corners = true;
};

/// Device memory that a callback wants for a tile.
struct WorkspaceSize {
  std::size_t per_cell = 0;
  int margin = 0;  ///< Cells added to every side of the tile before counting.
  std::size_t fixed = 0;
  std::size_t lent = 0;  ///< Left free within the budget, for the callback to allocate itself.
};

/// On one axis of an array, position `p` has the cell `(p[from] * times + plus) / over`, rounded
/// down. If `from` is negative, the cells do not depend on the position.
struct AxisMap {
  int from = -1;
  int times = 1;
  int over = 1;
  std::int64_t plus = 0;
  friend bool operator==(const AxisMap&, const AxisMap&) = default;
};
using IndexMap = std::array<AxisMap, 3>;

struct Access {
  const Handle* array = nullptr;
  Handle* target = nullptr;  ///< The same handle, unless the mode is `read`.
  Mode mode = Mode::read;
  int argument = 0;  ///< Which of the launch's accesses it is part of, from 1.
  std::optional<Stencil> stencil;
  std::vector<std::byte> constants;  ///< Six cells, by axis and side, for `Rule::constant`.
  std::optional<IndexMap> map;
};

class BlockLogs {
 public:
  virtual ~BlockLogs() = default;
  virtual BlockLog take(std::uint64_t blocks, int threads) = 0;
};

/// Where a launch runs: a CUDA stream, or else the CPU device's threads.
struct Processor {
  CUstream_st* stream = nullptr;
  int multiprocessors = 0;
  std::size_t shared_bytes = 0;  ///< The most that a block may have.
  ThreadPool* threads = nullptr;
  BlockLogs* block_logs = nullptr;  ///< Set if the trace is to see inside this launch.

  [[nodiscard]] BlockLog block_log(std::uint64_t blocks, int block_threads) const {
    return block_logs != nullptr ? block_logs->take(blocks, block_threads) : BlockLog{};
  }
};

/// Calls `work(0)` to `work(count - 1)` on the threads and on the caller, and waits for them.
void parallel_for(ThreadPool& threads, std::int64_t count,
                  const std::function<void(std::int64_t)>& work);
[[nodiscard]] int thread_count(const ThreadPool& threads);

/// How the CPU lays out the cells between fused steps. Their planes form a ring.
struct Interim {
  Index3 stride;
  std::int64_t before = 0;  ///< The cells of the ring's planes before that of `box.lo`.
  std::int64_t cells = 0;   ///< Of all its planes.

  /// The offset of a plane that would have `offset` if they followed each other without end.
  [[nodiscard]] std::int64_t wrapped(std::int64_t offset) const {
    if (offset < -before) return offset + cells;
    return offset < cells - before ? offset : offset - cells;
  }
};

/// One array of a running launch.
struct Located {
  std::byte* data = nullptr;  ///< The cell `box.lo`.
  Index3 extent;
  std::array<AxisRules, 3> rules;
  std::size_t cell_bytes = 0;
  std::optional<Interim> interim{};  ///< Unless it has the piece's strides.
  Geometry geometry{};               ///< Of its own cells, if it is mapped.
};

/// A part of a launch, ready to run. Its box lies inside the domain.
struct Piece {
  Geometry geometry;
  Box3 owned;
  std::vector<Located> arrays;
  std::vector<const std::byte*> tables;
  Word* words = nullptr;
  std::byte* workspace = nullptr;
  std::size_t workspace_bytes = 0;
  std::int64_t start = 0;    ///< How many cells of each buffer come before `box.lo`.
  bool direct = false;       ///< Staging is off.
  bool accumulates = false;  ///< Its last array is the accumulators of a reduction over axes.
  Stray* stray = nullptr;    ///< Set if reads are checked, which they are only when `direct`.
};

struct Call;

/// What a fused kernel was compiled to.
struct FusedCode {
  int capability = 0;  ///< Such as 90. It is 0 if the card cannot run it.
  std::size_t local_bytes = 0;
};

/// How to run a launch together with its repetitions. Calls with one kernel and one list of
/// accesses share one, which lasts as long as the program.
///
/// A piece of fused steps has the arrays of one step: the first's inputs and the last's output.
/// With two levels, these are followed by what the first updates, and the output of the last but
/// one.
struct Fusion {
  StepForm form;
  /// Runs one step on the CPU.
  void (*run_on_this_thread)(const Call& step, const Piece& piece) = nullptr;
  // These two are null without CUDA, and need the GPU to be current.
  FusedCode (*inspect)() = nullptr;
  void (*launch)(std::span<const Call* const> steps, const Piece& piece, const FusedSizes& sizes,
                 const Processor& processor) = nullptr;
};

namespace cuda {
struct FusedPlan;

/// Deals a piece of fused steps out to blocks.
[[nodiscard]] FusedPlan plan_fused(const Piece& piece, const StepForm& form,
                                   const FusedSizes& sizes, int steps, int multiprocessors);
}  // namespace cuda

/// One launch, as recorded.
struct Call {
  std::string name;
  int axes = 0;  ///< 0 stands for those of its first array.
  std::vector<Access> arrays;
  std::optional<Box3> box;
  std::vector<std::vector<std::byte>> tables;
  std::size_t words = 0;
  Combine combine = Combine::add;
  WorkspaceSize workspace;
  double operations = 0;
  unsigned whole_axes = 0;   ///< A bit for each axis along which a piece must hold whole lines.
  bool fills_edges = false;  ///< The cells beyond the faces must be there in memory.
  bool any_axis = false;     ///< Its callback takes tiles that are cut along axis 1 too.
  bool past_faces = false;   ///< Its pieces may go on past periodic faces.
  bool aligns_rows = false;  ///< It is faster if all rows start on a multiple of a few cells.
  bool runs_on_gpu = false;
  bool truncates = false;  ///< Its kernel takes a floating-point cell as an integer.
  std::function<void(const Piece&, const Processor&)> run;
  const Fusion* fusion = nullptr;
};

/// What a future waits for.
struct Outcome {
  bool ready = false;
  std::vector<Word> words;
};

struct Promise {
  std::shared_ptr<Engine> engine;
  std::shared_ptr<Outcome> outcome;

  /// Runs recorded work until the outcome is there.
  [[nodiscard]] const std::vector<Word>& await() const;
};

/// Checks `call`, gives the arrays that it writes their new versions and appends it to the chain.
Promise record(Call call);

/// How one cell of a result comes from its accumulators.
struct AxisReduction {
  unsigned axes = 0;
  std::size_t words = 0;
  std::size_t cell_bytes = 0;
  void (*finish)(const Word* words, std::byte* cell) = nullptr;
};

/// `call` gets one more array when it runs: the result, or else its accumulators.
Handle record_reduction_over(Call call, const AxisReduction& reduction);

/// A blank array for what the kernel of `call` returns. Without an `extent`, it has a cell for each
/// position of the arrays that are read.
Handle make_result(const Call& call, const std::optional<Index3>& extent, std::size_t cell_bytes);

/// Records the reading of `cells`. Each takes a whole number of words in the outcome.
Promise record_sample(const Handle& array, const std::vector<Index3>& cells);

}  // namespace spillway::detail
