#pragma once

// Measurements on some of the ranks that were started.

#include <thread>

#include "bench/flow_run.hpp"
#include "spillway/error.hpp"
#include "weno/solver/sizing.hpp"

namespace spillway::bench {

inline int world(int (*ask)(MPI_Comm, int*)) {
  int answer = 0;
  ask(MPI_COMM_WORLD, &answer);
  return answer;
}

/// Runs `work` on `count` ranks from `first` on, and gives all ranks what it returns on `first`.
/// The others sleep, so that they take no cores.
template <class Work>
auto on_ranks(int first, int count, const Work& work) {
  const int rank = world(MPI_Comm_rank);
  const bool chosen = rank >= first && rank < first + count;
  MPI_Comm ranks = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, chosen ? 0 : MPI_UNDEFINED, rank, &ranks);
  decltype(work(ranks)) result{};
  std::exception_ptr error;
  if (chosen) {
    try {
      result = work(ranks);
    } catch (...) {
      error = std::current_exception();
    }
    MPI_Comm_free(&ranks);
  }
  int failed = error ? 1 : 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD, &request);
  for (int done = 0; done == 0; std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  }
  if (error) std::rethrow_exception(error);
  if (failed != 0) throw Error("a measurement failed on other ranks");
  MPI_Bcast(&result, sizeof(result), MPI_BYTE, first, MPI_COMM_WORLD);
  return result;
}

inline FlowRun run_on(int first, int count, const Options& options, const FlowSetup& setup) {
  return on_ranks(first, count, [&](MPI_Comm ranks) { return run_flow(options, setup, ranks); });
}

/// In G cell-stages/s, for the steps after the first.
inline double predicted_rate(const Options& options, int ranks, const FlowSetup& setup) {
  return on_ranks(0, 1, [&](MPI_Comm /*alone*/) {
    const weno::Case flow = case_of(setup);
    constexpr int steps = 1000;
    const double seconds =
        apps::predict(options, {ranks}, weno::work_of(flow, steps)).forecast.seconds;
    return 3e-9 * steps * static_cast<double>(flow.physics.grid.size()) / seconds;
  });
}

}  // namespace spillway::bench
