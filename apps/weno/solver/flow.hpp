#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "spillway/checkpoint.hpp"
#include "spillway/hdf5_file.hpp"
#include "weno/case/case.hpp"
#include "weno/solver/line_sums.hpp"
#include "weno/solver/readings.hpp"

namespace spillway::weno {

/// A flow's state, whatever its precision and axes. Every call only records work.
class Flow {
 public:
  virtual ~Flow() = default;

  /// `drive` is the force that holds the mass flow.
  virtual void step(double time, double dt, double drive) = 0;
  /// Each step must follow one.
  [[nodiscard]] virtual Future<SurveyWords> survey(const SurveyOrder& order) = 0;
  /// Of all the cells of gas, in a mean.
  [[nodiscard]] virtual double weight() const = 0;
  /// What the user should know of how the grid holds the bodies.
  [[nodiscard]] virtual Names warnings() const = 0;

  // All that follows has zeros in the cells of bodies.
  virtual void write(Hdf5File& snapshot) const = 0;
  /// Lends `write` the whole state, for a checkpoint.
  virtual void keep(const std::function<void(std::vector<NamedArray>)>& write) const = 0;
  [[nodiscard]] virtual Future<std::vector<float>> slice(const Picture& picture,
                                                         const Cell& step) const = 0;
  /// With x running fastest.
  [[nodiscard]] virtual Later<State<double>> states_in(const Extent& cells) const = 0;
  [[nodiscard]] virtual Later<State<double>> states_at(const std::vector<Cell>& cells) const = 0;
  virtual void add_to(LineSums& sums, double time, double weight) const = 0;
};

/// The case's initial state at `time`, or else the state in `resumed`.
[[nodiscard]] std::unique_ptr<Flow> start_flow(Runtime& runtime, const Case& flow, double time,
                                               const Checkpoint* resumed = nullptr);

}  // namespace spillway::weno
