#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "trace/trace.hpp"

namespace spillway::detail::trace {

/// How one kernel's grid sits on a GPU.
struct GridFit {
  std::array<double, 3> grid{};
  std::array<double, 3> block{};
  double registers = 0;
  double shared_bytes = 0;
  double occupancy = 0;
  std::string limit;  ///< Of the occupancy.
  double waves = 0;
  double multiprocessors = 0;
  double use = 1;  ///< An estimate of the share of the GPU that such a grid can keep busy.

  [[nodiscard]] double blocks() const { return grid[0] * grid[1] * grid[2]; }
};

/// All calls of one function by launches of one name.
struct KernelTotal {
  std::string launch;  ///< Empty in a program that does not use the library.
  std::string function;
  double calls = 0;
  double seconds = 0;
  double unused_seconds = 0;   ///< Weighted by what the grids leave of the GPU.
  std::optional<GridFit> fit;  ///< The one that took the most time.
  double bandwidth = 0;        ///< Of the launch, with all its kernels; 0 if unknown.
  double ceiling = 0;

  [[nodiscard]] const std::string& title() const { return launch.empty() ? function : launch; }
};

/// The longest first.
[[nodiscard]] std::vector<KernelTotal> total_kernels(const Trace& trace,
                                                     std::span<const Rank> ranks);

}  // namespace spillway::detail::trace
