#pragma once

// A kernel of your own that is written once for both devices, inside a tile's or a batch's
// callback.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "spillway/detail/host/cpu_loop.hpp"
#include "spillway/detail/kernel/reducers.hpp"
#include "spillway/size.hpp"
#include "spillway/worker.hpp"

#if SPILLWAY_CUDA_SOURCE
#include "spillway/detail/host/cuda_launch.hpp"
#endif

namespace spillway {

/// Threads that share fast memory: a block on a GPU, and one thread on the CPU.
class Team {
 public:
  SPILLWAY_HOST_DEVICE Team(std::int64_t number, std::byte* shared)
      : number_(number), shared_(shared) {}

  [[nodiscard]] SPILLWAY_HOST_DEVICE std::int64_t number() const { return number_; }

  /// The team's memory from a byte on. It is aligned to 16 bytes, and not initialised.
  template <class T>
  [[nodiscard]] SPILLWAY_HOST_DEVICE T* shared(std::size_t offset = 0) const {
    return reinterpret_cast<T*>(shared_ + offset);
  }

  /// Deals `work(0)` to `work(count - 1)` out to the threads, and waits for them all. Every thread
  /// of the team must make the same calls of it.
  SPILLWAY_ANY_CALLEE
  template <class Work>
  SPILLWAY_HOST_DEVICE void each(int count, const Work& work) const {
#ifdef __CUDA_ARCH__
    for (int i = static_cast<int>(threadIdx.x); i < count; i += static_cast<int>(blockDim.x))
      work(i);
    __syncthreads();
#else
    for (int i = 0; i < count; ++i) work(i);
#endif
  }

  /// The same for `work(row, column)`. Neighbouring threads get neighbouring columns.
  SPILLWAY_ANY_CALLEE
  template <class Work>
  SPILLWAY_HOST_DEVICE void each(int rows, int columns, const Work& work) const {
#ifdef __CUDA_ARCH__
    each(rows * columns, [&](unsigned i) {
      const auto width = static_cast<unsigned>(columns);
      work(static_cast<int>(i / width), static_cast<int>(i % width));
    });
#else
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < columns; ++column) work(row, column);
    }
#endif
  }

  /// Adds to an integer of 32 or 64 bits in the team's memory, which its other threads add to too.
  template <class T>
  SPILLWAY_HOST_DEVICE static void add_shared(T& total, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
    detail::add_atomically(total, value);
#else
    total += value;
#endif
  }

  /// The same in memory that other teams add to.
  template <class T>
  SPILLWAY_HOST_DEVICE static void add(T& total, std::type_identity_t<T> value) {
    if (value != 0) detail::add_atomically(total, value);
  }

  /// Like `add`, and returns the total before, which depends on the order of the threads.
  template <class T>
  [[nodiscard]] SPILLWAY_HOST_DEVICE static T fetch_add(T& total, std::type_identity_t<T> value) {
    return detail::add_atomically(total, value);
  }

 private:
  std::int64_t number_;
  std::byte* shared_;
};

struct Teams {
  std::int64_t count = 0;  ///< Below 2^31.
  int threads = 256;       ///< Of each team on a GPU, up to 256.
  std::size_t shared_bytes = 0;
};

namespace detail {

#if SPILLWAY_CUDA_SOURCE
template <class Kernel>
__global__ void __launch_bounds__(256)
    team_kernel(const __grid_constant__ Kernel kernel, const BlockLog log) {
  log.begin();
  kernel(Team(blockIdx.x, cuda::shared_memory()));
  log.end();
}
#endif

template <class Kernel>
[[gnu::flatten]] void run_team(const Kernel& kernel, const Team& team) {
  Kernel{kernel}(team);  // The compiler knows that no store changes a copy.
}

#if SPILLWAY_WIDE_VECTORS
template <class Kernel>
[[gnu::flatten, gnu::target("avx2,fma")]] void run_team_avx2(const Kernel& kernel,
                                                             const Team& team) {
  Kernel{kernel}(team);
}
#endif

}  // namespace detail

inline namespace SPILLWAY_COMPILED_AS {

/// Calls `kernel(team)` for each team, in any order. The kernel is a functor whose call operator is
/// marked `SPILLWAY_HOST_DEVICE`.
template <class Kernel>
void for_each_team(const Worker& worker, const Teams& teams, const Kernel& kernel) {
  if (teams.count < 0 || teams.count > INT32_MAX || teams.threads < 1 || teams.threads > 256) {
    throw UsageError("for_each_team takes under 2^31 teams, of 1 to 256 threads");
  }
  if (teams.count == 0) return;
  if (worker.on_gpu()) {
    if (teams.shared_bytes > worker.shared_bytes()) {
      throw DeviceError("a team needs " + format_bytes(teams.shared_bytes) +
                        " of shared memory, and this GPU has " +
                        format_bytes(worker.shared_bytes()));
    }
#if SPILLWAY_CUDA_SOURCE
    return detail::cuda::launch_function(
        detail::team_kernel<Kernel>, static_cast<unsigned>(teams.count), teams.threads,
        teams.shared_bytes, {.stream = worker.stream(), .shared_bytes = worker.shared_bytes()},
        kernel, worker.block_log(teams.count, teams.threads));
#else
    throw UsageError("for_each_team needs a file that is compiled as CUDA to run on a GPU");
#endif
  }
  auto* run = &detail::run_team<Kernel>;
#if SPILLWAY_WIDE_VECTORS
  if (detail::cpu::vector_bits() >= 256) run = &detail::run_team_avx2<Kernel>;
#endif
  const std::int64_t parts = std::min<std::int64_t>(teams.count, 512);
  worker.parallel_for(parts, [&](std::int64_t part) {
    thread_local std::vector<std::byte> shared;
    shared.resize(std::max(shared.size(), teams.shared_bytes));
    for (std::int64_t i = teams.count * part / parts; i < teams.count * (part + 1) / parts; ++i) {
      run(kernel, Team(i, shared.data()));
    }
  });
}

}  // namespace SPILLWAY_COMPILED_AS
}  // namespace spillway
