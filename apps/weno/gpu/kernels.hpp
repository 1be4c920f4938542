#pragma once

#include "spillway/worker.hpp"
#include "weno/numerics/survey.hpp"
#include "weno/numerics/sweep.hpp"
#include "weno/numerics/viscous.hpp"

struct CUstream_st;

namespace spillway::weno::gpu {

/// The parts of a stage on a GPU. Each is put on the stream.
struct Kernels {
  CUstream_st* stream;
  int multiprocessors;
  const Worker* worker;

  template <class T>
  void sweep(int reach, const Sweep<T>& sweep) const;

  /// False if it has no kernel for this, and leaves all to the sweeps.
  template <class T>
  [[nodiscard]] bool central(int reach, const CentralStage<T>& stage) const;

  template <class T>
  void diffuse(const Diffusion<T>& diffusion) const;

  template <class T>
  void survey(const Survey<T>& survey) const;

  /// Calls `task(0)` to `task(task.items() - 1)`.
  template <class Task>
  void each(const Task& task) const;

  /// The same for the few items that it `wants`.
  template <class Task>
  void some(const Task& task) const;
};

}  // namespace spillway::weno::gpu
