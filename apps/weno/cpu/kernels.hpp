#pragma once

#include <cstdint>
#include <functional>

#include "weno/cpu/loops.hpp"
#include "weno/numerics/survey.hpp"

namespace spillway::weno::cpu {

/// The widest that this processor and this build have.
[[nodiscard]] Vectors widest_vectors();

/// Empty pointers if the build lacks `vectors`.
template <class T>
[[nodiscard]] Loops<T> loops_of(Vectors vectors);

/// The parts of a stage on the CPU device.
class Kernels {
 public:
  using Work = std::function<void(std::int64_t)>;
  using ParallelFor = std::function<void(std::int64_t count, const Work&)>;

  explicit Kernels(ParallelFor parallel_for) : parallel_for_(std::move(parallel_for)) {}

  template <class T>
  void sweep(int reach, const Sweep<T>& sweep) const {
    const auto loop = loops_of<T>(widest_vectors()).sweep;
    // Only cuts across the sweep's own axis repeat work.
    Cell most = largest_part;
    most[sweep.axis == 2 ? 1 : 2] = 1;
    for_parts(sweep.block.size, most,
              [&](const Cell& first, const Cell& size) { loop(reach, sweep, first, size); });
  }

  /// The CPU leaves the central flux to the sweeps.
  template <class T>
  [[nodiscard]] static bool central(int /*reach*/, const CentralStage<T>& /*stage*/) {
    return false;
  }

  template <class T>
  void diffuse(const Diffusion<T>& diffusion) const {
    const auto loop = loops_of<T>(widest_vectors()).diffuse;
    for_parts(diffusion.block.size, largest_diffusion,
              [&](const Cell& first, const Cell& size) { loop(diffusion, first, size); });
  }

  template <class T>
  void survey(const Survey<T>& survey) const;

  /// Calls `task(0)` to `task(task.items() - 1)`.
  template <class Task>
  void each(const Task& task) const {
    for_items(task.items(), task);
  }

  /// The same for the few items that it `wants`.
  template <class Task>
  void some(const Task& task) const {
    for_items(task.items(), [&](std::int64_t item) {
      if (task.wants(item)) task(item);
    });
  }

 private:
  template <class Call>
  void for_items(std::int64_t items, const Call& call) const {
    constexpr std::int64_t batch = 2048;
    parallel_for_((items + batch - 1) / batch, [&](std::int64_t part) {
      for (std::int64_t i = part * batch; i < smaller(items, (part + 1) * batch); ++i) call(i);
    });
  }

  /// Parts are small, so that a thin tile or rim still has some for every thread.
  void for_parts(const Cell& size, const Cell& most,
                 const std::function<void(const Cell&, const Cell&)>& work) const;

  ParallelFor parallel_for_;
};

}  // namespace spillway::weno::cpu
