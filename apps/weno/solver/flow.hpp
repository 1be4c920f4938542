#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "spillway/checkpoint.hpp"
#include "spillway/hdf5_file.hpp"
#include "weno/case/case.hpp"
#include "weno/solver/readings.hpp"

namespace spillway::weno {

/// A flow's state, whatever its precision and axes. Every call only records work.
class Flow {
 public:
  virtual ~Flow() = default;

  virtual void step(double time, double dt) = 0;
  [[nodiscard]] virtual Future<Totals> totals() const = 0;
  /// For steps from `now` until about `until`.
  [[nodiscard]] virtual Future<Health::Words> health(double now, double until) const = 0;
  virtual void write(Hdf5File& snapshot) const = 0;
  /// The whole state, for a checkpoint.
  [[nodiscard]] virtual std::vector<NamedArray> arrays() const = 0;
  [[nodiscard]] virtual Future<std::vector<float>> slice(const Picture& picture,
                                                         const Cell& step) const = 0;
};

/// The case's initial state at `time`, or else the state in `resumed`.
[[nodiscard]] std::unique_ptr<Flow> start_flow(Runtime& runtime, const Case& flow, double time,
                                               const Checkpoint* resumed = nullptr);

}  // namespace spillway::weno
