#pragma once

// Reductions on the CPU: each part of the box gathers alone, and then adds to the total.

#include <mutex>
#include <vector>

#include "spillway/detail/host/cpu_loop.hpp"
#include "spillway/detail/kernel/reducers.hpp"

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

}  // namespace spillway::detail::cpu
