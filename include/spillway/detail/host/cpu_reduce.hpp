#pragma once

// Reductions on the CPU: each part of the box gathers alone, and then adds to the total.

#include <array>
#include <mutex>
#include <vector>

#include "spillway/detail/host/cpu_loop.hpp"
#include "spillway/detail/kernel/partial.hpp"

namespace spillway::detail::cpu {

template <int N, class Reducer, class Kernel, class... Operands>
void reduce_cells(const Piece& piece, ThreadPool& threads, const Reducer& reducer,
                  const Kernel& kernel, const Operands&... operands) {
  const Parts parts(piece.geometry.box, thread_count(threads));
  std::mutex mutex;
  parallel_for(threads, parts.size(), [&](std::int64_t part) {
    std::vector<Word> shared(Reducer::combine == Combine::append ? 0 : reducer.words());
    Word* const words = shared.empty() ? piece.words : shared.data();
    typename Reducer::Local local{};
    run_part<N, false>(parts[part], piece, Feeding<Reducer, Kernel>{reducer, kernel, local, words},
                       operands...);
    reducer.flush(local, words);
    const std::scoped_lock lock(mutex);
    for (std::size_t i = 0; i < shared.size(); ++i) reducer.publish(piece.words, i, shared[i]);
  });
}

/// Parts of `box` that each have the values for up to `columns` results, which follow each other on
/// the last axis. `over` has a bit for each reduced axis, and those are `cut` too, or else whole.
class AxisParts {
 public:
  AxisParts(const Box3& box, int axes, unsigned over, int columns, bool cut, int threads);
  [[nodiscard]] std::int64_t size() const { return count_[0] * count_[1] * count_[2]; }
  [[nodiscard]] Box3 operator[](std::int64_t part) const;

 private:
  Box3 box_;
  Index3 each_{1, 1, 1};
  Index3 count_;
};

template <int N, unsigned Over, class Reducer, class Kernel, class... Operands>
void reduce_over(const Piece& piece, ThreadPool& threads,
                 const AxisResults<PartialResult<Reducer>>& results, const Kernel& kernel,
                 const Operands&... operands) {
  constexpr int columns = Over >> (N - 1) != 0 ? 1 : 64;
  const Box3& box = piece.geometry.box;
  const AxisParts parts(box, N, Over, columns, results.totals != nullptr, thread_count(threads));
  std::mutex mutex;
  parallel_for(threads, parts.size(), [&](std::int64_t number) {
    const Box3 part = parts[number];
    std::array<Partial<Reducer>, columns> partials{};
    Word rooms[columns][Reducer::words()];
    const auto feed = [&](const Index<N>& position, const auto&... arguments) {
      const std::int64_t column = columns > 1 ? position[N - 1] - part.lo[N - 1] : 0;
      partials[column].add(kernel(arguments...), rooms[column]);
    };
    run_part<N, false>(part, piece, feed, PositionOperand<N>{}, operands...);
    std::int64_t at = 0;
    for (int axis = 0; axis < N; ++axis)
      at += (part.lo[axis] - box.lo[axis]) * results.stride[axis];
    for (int i = 0; i < std::min<std::int64_t>(columns, part.extent(N - 1)); ++i) {
      if (results.totals == nullptr) {
        results.cells[at + i] = partials[i].result(rooms[i]);
      } else {
        const std::scoped_lock lock(mutex);
        partials[i].publish(results.totals + (at + i) * Reducer::words(), rooms[i]);
      }
    }
  });
}

}  // namespace spillway::detail::cpu
