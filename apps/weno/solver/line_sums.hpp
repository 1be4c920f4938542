#pragma once

// The sums behind `output.statistics`. They stay with the flow's arrays, and in its checkpoints.

#include <functional>
#include <memory>
#include <variant>
#include <vector>

#include "spillway/checkpoint.hpp"
#include "spillway/hdf5_file.hpp"
#include "weno/case/case.hpp"
#include "weno/numerics/moments.hpp"
#include "weno/solver/fields.hpp"

namespace spillway::weno {

/// Gives its values once the recorded work has run.
template <class T>
using Later = std::function<std::vector<T>()>;

/// Keeps the lines that the statistics add up on one rank each.
[[nodiscard]] Layout layout_of(const Case& flow);

/// The sums of each line of cells along `line_axis`, or of each cell if that is -1.
class LineSums {
 public:
  /// With the sums in `resumed`, or else with zeros.
  LineSums(Runtime& runtime, const Grid& grid, int line_axis, const Checkpoint* resumed);

  template <class T, int N>
  void add(const Fields<T, N>& q, const std::shared_ptr<const Physics>& physics, double time,
           double weight);

  /// Those of the lines through `cells`, with x running fastest.
  [[nodiscard]] Later<Sums> in(const Extent& cells) const;

  /// Records the writing of `mean_of(sums, which, weight, constant)` for all the lines.
  void write(Hdf5File& file, const std::string& dataset, int which, double weight,
             double constant) const;

  [[nodiscard]] NamedArray array() const;

 private:
  /// Without the axis of the lines.
  [[nodiscard]] Cell squeezed(const Cell& cell) const;

  int line_axis_;
  std::variant<Array<Sums, 1>, Array<Sums, 2>, Array<Sums, 3>> sums_;
};

}  // namespace spillway::weno
