#pragma once

// A launch that can be fused with its repetitions, as plain numbers, and the kernel that suits it.
// The compiler and the planner both work from these.

#include "spillway/detail/kernel/std.hpp"
#include "spillway/kernel.hpp"
#include "spillway/shape.hpp"

namespace spillway::detail {

/// A fused kernel marches along axis 0 and has lanes along the last axis. It calls them planes and
/// columns, and what lies between them rows. This is the array's axis for each, or -1.
SPILLWAY_HOST_DEVICE constexpr int array_axis(int axes, int axis) {
  if (axis == 2) return axes - 1;
  return axis < axes - 1 ? axis : -1;
}

/// See `Step`. Arrays are named by their places among the launch's.
struct StepForm {
  int axes = 0;
  bool two_levels = false;
  bool corners = false;
  int radius[3] = {};  ///< Of the state, along planes, rows and columns.
  int cell_bytes = 0;  ///< Of the state.
  int state = 0;
  int output = 0;
  int stencil_coefficient = -1;  ///< One that is read with a reach, if any is.
  int coefficient_bytes = 0;     ///< Of one cell of each.
  int reach_bytes = 0;           ///< Of those with a reach, times the planes that they read.

  /// `radius` by the axes of the arrays.
  [[nodiscard]] constexpr Index3 radii() const {
    Index3 radii;
    for (int axis = 0; axis < 3; ++axis) {
      if (array_axis(axes, axis) >= 0) radii[array_axis(axes, axis)] = radius[axis];
    }
    return radii;
  }

  /// The cells of the state that a step reads.
  [[nodiscard]] SPILLWAY_HOST_DEVICE constexpr int points() const {
    if (corners) return (2 * radius[0] + 1) * (2 * radius[1] + 1) * (2 * radius[2] + 1);
    return 1 + 2 * (radius[0] + radius[1] + radius[2]);
  }
};

/// Blocks that march further drift apart, and stop sharing the overlap of their tiles in L2.
inline constexpr int longest_fused_run = 256;

/// The shared memory that a block can have on an H100, an A100 and any other card since.
inline constexpr int large_shared_bytes = 227 * 1024;
inline constexpr int medium_shared_bytes = 163 * 1024;
inline constexpr int small_shared_bytes = 99 * 1024;

/// For code that is compiled for a compute capability, such as 90.
SPILLWAY_HOST_DEVICE constexpr int shared_bytes_for(int capability) {
  if (capability / 10 == 9 || capability / 10 == 10) return large_shared_bytes;
  return capability == 80 ? medium_shared_bytes : small_shared_bytes;
}

/// How a block of a fused kernel covers its tile. Each thread has a patch of `rows` by `width`
/// cells. A warp spans the tile, and the warps lie one below another.
struct FusedSizes {
  int steps = 0;  ///< None, if fusing cannot pay.
  int width = 1;
  int rows = 1;
  int warps = 1;
  int ahead = 1;   ///< The planes that are on their way from memory.
  int blocks = 1;  ///< That a multiprocessor has registers for.

  [[nodiscard]] SPILLWAY_HOST_DEVICE constexpr int tile_rows() const { return rows * warps; }
  [[nodiscard]] SPILLWAY_HOST_DEVICE constexpr int tile_columns() const { return 32 * width; }
};

/// At least what `FusedMemory` lays out.
SPILLWAY_HOST_DEVICE constexpr int fused_shared_bytes(const StepForm& form,
                                                      const FusedSizes& sizes) {
  const int reach = form.radius[0];
  const int published = sizes.warps > 1 ? (form.corners || reach == 0 ? 1 : 2) : 0;
  const int state_planes = (form.corners ? 1 : reach + 1) + sizes.ahead +
                           (form.two_levels ? sizes.ahead : 0) + published * (sizes.steps - 1);
  const int coefficient_planes = (sizes.steps - 1) * reach + sizes.ahead;
  const int turns = form.axes > 1 ? longest_fused_run + 2 * sizes.steps * reach : 1;
  return sizes.tile_rows() * sizes.tile_columns() *
             (state_planes * form.cell_bytes + coefficient_planes * form.coefficient_bytes +
              form.reach_bytes) +
         turns * static_cast<int>(sizeof(std::int64_t));
}

/// The registers of a thread that hold cells: those that each step keeps from plane to plane, and
/// those of the step under way.
SPILLWAY_HOST_DEVICE constexpr int fused_registers(const StepForm& form, const FusedSizes& sizes) {
  const int own = sizes.rows * sizes.width;
  const int around = 2 * (form.radius[1] * sizes.width + form.radius[2] * sizes.rows) +
                     (form.corners ? 4 * form.radius[1] * form.radius[2] : 0);
  const int kept = 2 * form.radius[0] * (own + (form.corners ? around : 0));
  return (sizes.steps * kept + own + around) * ((form.cell_bytes + 3) / 4);
}

/// The most steps, and then the largest tile, that registers and `shared_bytes` have room for.
/// The numbers are the best that were found on an H100.
SPILLWAY_HOST_DEVICE constexpr FusedSizes fused_sizes(const StepForm& form, int shared_bytes) {
  constexpr int most_registers = 208;
  constexpr int other_registers = 48;
  constexpr int least_useful_percent = 70;  // Of a tile's rows.
  const bool deep = form.axes == 3;
  const int reach = most_of(form.radius[0], form.radius[1], form.radius[2], 1);
  FusedSizes sizes{.width = most_of(least_of((deep ? 16 : 32) / form.cell_bytes, 4), 1),
                   .warps = deep ? 8 : 1,
                   .ahead = form.axes == 1 ? 1 : (deep ? 3 : 4)};
  // More steps than this are bound by computing alone.
  const int enough = most_of(60 / (form.points() + 2), 2);
  for (sizes.steps = least_of((deep ? 4 : 8) / reach, enough); sizes.steps >= 2; --sizes.steps) {
    for (sizes.rows = deep ? 4 : 1; sizes.rows >= 1; --sizes.rows) {
      const int useful = sizes.tile_rows() - 2 * sizes.steps * form.radius[1];
      const int registers = fused_registers(form, sizes);
      if (100 * useful < least_useful_percent * sizes.tile_rows() || registers > most_registers ||
          fused_shared_bytes(form, sizes) > shared_bytes) {
        continue;
      }
      sizes.blocks = deep ? 1 : (registers + other_registers <= 128 ? 16 : 8);
      return sizes;
    }
  }
  return {};
}

}  // namespace spillway::detail
