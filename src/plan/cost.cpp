#include "plan/cost.hpp"

#include <algorithm>
#include <cmath>

namespace spillway::detail::plan {
namespace {

constexpr double pass_seconds = 30e-6;       // Planning, and waiting for the device at the end.
constexpr double exchange_seconds = 150e-6;  // Agreements, packing and message latency.
constexpr double tile_seconds = 60e-6;       // Events and polling.

/// More workspace than this buys no speed, and would crowd arrays out of the device.
constexpr double ample_workspace_cells = 1 << 25;

// What was measured of fused kernels on an H100. They reach a part of the memory's rate. For each
// byte that a step would move, they take the time of some bytes of shared memory, and of more for
// each point of the stencil.
constexpr double fused_memory_share = 0.88;
constexpr double shared_bytes_per_byte = 1;
constexpr double shared_bytes_per_point = 0.17;

double real(auto value) { return static_cast<double>(value); }

double cells_with(const Pass& pass, const Halo& halo) {
  return real(Box3{{}, Frame{pass.frame.extent, halo, {}}.largest(pass.partition())}.volume());
}

/// Bytes per cell of the whole array: all that a launch touches, and those that it reads again at
/// each tile's edge.
struct LaunchBytes {
  double touched = 0;
  double read_again = 0;
};

/// The part of the whole array that a launch's box is.
double part_of(const Pass& pass, int j) {
  const double whole = std::max(real(Box3{{}, pass.launches[j].extent}.volume()), 1.0);
  return std::max(real(pass.launch(j).box.volume()), 1.0) / whole;
}

LaunchBytes bytes_of_launch(const Pass& pass, int j) {
  LaunchBytes moved;
  for (const PassOperand& operand : pass.launches[j].operands) {
    if (operand.output != none) moved.touched += real(pass.version(operand.output).cell_bytes);
    if (operand.input == none) continue;
    const double bytes = real(pass.version(operand.input).cell_bytes);
    moved.touched += bytes;
    moved.read_again += bytes * real(operand.reach.below[0] + operand.reach.above[0]);
  }
  // Workspace is written and read back, and its margin is computed on both sides of a tile's edge.
  const WorkspaceSize& workspace = pass.launch(j).workspace;
  moved.touched += 2 * real(workspace.per_cell);
  moved.read_again += 2 * real(workspace.per_cell) * workspace.margin;
  const Launch& launch = pass.launch(j);
  const double part =
      part_of(pass, j) /
      (launch.sparse || launch.saves ? std::max(real(launch.box.volume()), 1.0) : 1);
  return {part * moved.touched, part * moved.read_again};
}

double bytes_of_step(const StepForm& form) {
  return (form.two_levels ? 3 : 2) * form.cell_bytes + form.coefficient_bytes;
}

double seconds_of_operations(const Launch& launch, const Machine& machine) {
  return std::max(launch.operations, launch.fusable != nullptr ? launch.fusable->operations : 0) /
         machine.operation_rate;
}

/// The seconds for one cell of one launch like `step`, which can be fused and is not.
double unfused_seconds(const Launch& step, const Machine& machine) {
  return std::max(bytes_of_step(step.fusable->form) / machine.device_rate,
                  seconds_of_operations(step, machine));
}

/// The seconds on chip for one cell of a tile, through `steps` fused launches like `step`.
double on_chip_seconds(const Launch& step, int steps, const Machine& machine) {
  const Fusable& kernel = *step.fusable;
  const double shared_bytes =
      bytes_of_step(kernel.form) *
      (shared_bytes_per_byte + shared_bytes_per_point * kernel.form.points());
  return steps_run(kernel.sizes, steps) *
         std::max(shared_bytes / machine.shared_rate, seconds_of_operations(step, machine));
}

/// The seconds for one cell of the result of those.
double fused_seconds(const Launch& step, int steps, const Machine& machine) {
  const StepForm& form = step.fusable->form;
  const FusedSizes& sizes = step.fusable->sizes;
  // Tiles overlap, and the last may be nearly empty.
  const Index3 share = larger(step.partition->widest(step.box.hi), {1, 1, 1});
  double computed = 1;
  for (const int axis : {1, 2}) {
    const int own = array_axis(form.axes, axis);
    if (own < 0) continue;
    const std::int64_t tile = axis == 1 ? sizes.tile_rows() : sizes.tile_columns();
    const std::int64_t useful = tile - std::int64_t{2} * steps * form.radius[axis];
    computed *= real(divide_up(share[own], useful) * tile) / real(share[own]);
  }
  const double moved = bytes_of_step(form) + (form.two_levels ? form.cell_bytes : 0);
  return std::max(moved / (fused_memory_share * machine.device_rate),
                  computed * on_chip_seconds(step, steps, machine));
}

double seconds_per_cell(const Pass& pass, int j, const Machine& machine) {
  const Launch& launch = pass.launch(j);
  if (launch.steps > 1) return fused_seconds(launch, launch.steps, machine);
  return std::max(bytes_of_launch(pass, j).touched / machine.device_rate,
                  part_of(pass, j) * seconds_of_operations(launch, machine));
}

/// Fused steps must fill their levels first, on all the multiprocessors.
double seconds_to_launch(const Launch& step, int steps, const Machine& machine) {
  if (steps == 1) return machine.launch_seconds;
  const FusedSizes& sizes = step.fusable->sizes;
  const double cells = real(machine.multiprocessors) * sizes.blocks * sizes.tile_rows() *
                       sizes.tile_columns() * 2 * steps * step.fusable->form.radius[0];
  return std::max(machine.launch_seconds, cells * on_chip_seconds(step, steps, machine));
}

double seconds_per_tile(const Pass& pass, double plane_cells, const Machine& machine) {
  double seconds = tile_seconds;
  for (int j = 0; j < pass.size(); ++j) {
    const Launch& launch = pass.launch(j);
    // Fused steps compute the planes that they read again.
    const double again = launch.steps > 1
                             ? 2.0 * launch.steps * launch.fusable->form.radius[0] *
                                   seconds_per_cell(pass, j, machine)
                             : bytes_of_launch(pass, j).read_again / machine.device_rate;
    seconds += machine.launch_seconds + again * plane_cells;
  }
  return seconds;
}

/// Bytes per cell, by where they come from and go to.
struct Flows {
  double from_host = 0;
  double staying = 0;  ///< Those of them that are still wanted afterwards.
  double to_host = 0;
  double from_files = 0;
  double to_files = 0;
};

Flows flows_of(const Pass& pass) {
  Flows flows;
  for (int v = 0; v < std::ssize(pass.versions); ++v) {
    const PassVersion& version = pass.versions[v];
    const double bytes = real(pass.version(v).cell_bytes);
    if (version.writer != none) {
      if (version.kept) flows.to_host += bytes;
    } else if (pass.version(v).origin == Origin::stored) {
      flows.from_host += bytes;
      if (version.kept) flows.staying += bytes;
    } else if (pass.version(v).origin != Origin::blank) {
      flows.from_files += bytes;
    }
  }
  for (int j = 0; j < pass.size(); ++j) {
    if (!pass.launch(j).saves) continue;
    flows.to_files +=
        part_of(pass, j) * real(pass.version(pass.launches[j].operands[0].input).cell_bytes);
  }
  return flows;
}

/// Seconds per cell that a streamed pass keeps its transfers busy.
double transfer_seconds(const Pass& pass, const Machine& machine) {
  const Flows flows = flows_of(pass);
  const double files = machine.free_files ? 0 : flows.from_files + flows.to_files;
  const double stored = std::max(flows.from_host, flows.to_host);
  const double in_memory = real(machine.host_bytes) / std::max(cells_with(pass, {}), 1.0);
  const double spilled = 2 * std::max(stored - in_memory, 0.0);
  return std::max((stored + files) / machine.bus_rate, (spilled + files) / machine.disk_rate);
}

/// Of the ghosts that lie on other ranks.
double ghost_bytes(const Pass& pass) {
  double bytes = 0;
  for (int v = 0; v < std::ssize(pass.versions) && pass.partition().ranks() > 1; ++v) {
    if (pass.versions[v].writer != none || pass.version(v).origin != Origin::stored) continue;
    Halo halo = pass.versions[v].halo;
    halo.wraps[0] = halo.wraps[0] && pass.partition().ranks(0) > 1;
    bytes += (cells_with(pass, halo) - cells_with(pass, {})) * real(pass.version(v).cell_bytes);
  }
  return bytes;
}

double ghost_seconds(const Pass& pass, const Machine& machine) {
  return pass.partition().ranks() == 1
             ? 0
             : exchange_seconds + ghost_bytes(pass) / machine.network_rate;
}

}  // namespace

Cost estimate(const Pass& pass, std::int64_t tile, const Machine& machine) {
  const double owned = std::max(cells_with(pass, {}), 1.0);
  Cost cost;
  double compute = 0;
  double launching = 0;
  for (int j = 0; j < pass.size(); ++j) {
    const Launch& launch = pass.launch(j);
    const double per_cell = seconds_per_cell(pass, j, machine);
    launching += seconds_to_launch(launch, launch.steps, machine);
    cost.work +=
        owned * (launch.steps > 1 ? launch.steps * unfused_seconds(launch, machine) : per_cell);
    cost.useful += per_cell * owned;
    compute += per_cell * cells_with(pass, pass.launches[j].halo);
  }
  for (int v = 0; v < std::ssize(pass.versions); ++v) {
    if (pass.versions[v].kept) cost.live_bytes += owned * real(pass.version(v).cell_bytes);
  }
  cost.seconds = pass_seconds + ghost_seconds(pass, machine);
  if (!pass.streamed) {
    cost.computing = compute;
    cost.seconds += compute + launching;
    return cost;
  }
  const Index3 frame = pass.frame.largest(pass.partition());
  const double plane = real(frame[1] * frame[2]);
  // Padding is filled on the device, and does not travel.
  const Index3 moved = Frame{pass.frame.extent, pass.frame.halo, {}}.largest(pass.partition());
  const double per_plane = transfer_seconds(pass, machine) * real(moved[1] * moved[2]);
  compute += real(divide_up(frame[0], tile)) * seconds_per_tile(pass, plane, machine);
  cost.computing = compute;
  cost.seconds += std::max(compute, per_plane * real(frame[0])) + per_plane * real(tile);
  return cost;
}

double steps_run(const FusedSizes& sizes, int steps) {
  constexpr double cost_of_fewer_steps = 1.5;
  return sizes.steps * (steps < sizes.steps ? cost_of_fewer_steps : 1);
}

bool fusing_pays(const Launch& step, int steps, const Machine& machine) {
  const double cells = real(Box3{{}, step.partition->widest(step.box.hi)}.volume());
  return cells * fused_seconds(step, steps, machine) + seconds_to_launch(step, steps, machine) <
         steps * (cells * unfused_seconds(step, machine) + machine.launch_seconds);
}

Volumes volumes(const Pass& pass) {
  const Flows flows = flows_of(pass);
  const double owned = cells_with(pass, {});
  const double needed = cells_with(pass, pass.frame.halo);
  Volumes bytes{.up = needed * flows.from_files,
                .down = owned * flows.to_files,
                .ghosts = ghost_bytes(pass),
                .files = needed * flows.from_files + owned * flows.to_files};
  if (!pass.streamed) return bytes;
  bytes.up += needed * flows.from_host;
  bytes.down += owned * flows.to_host;
  bytes.off_device =
      2 * bytes.ghosts + owned * std::max(flows.from_host, flows.staying + flows.to_host);
  return bytes;
}

std::int64_t best_tile(const Pass& pass, const Index3& frame, const Machine& machine) {
  const double plane = std::max(real(frame[1] * frame[2]), 1.0);
  if (!pass.streamed) {
    if (pass.workspace.per_cell == 0) return frame[0];
    return std::max<std::int64_t>(std::llround(ample_workspace_cells / plane), 64);
  }
  // Even a pass that moves nothing has no use for a window far larger than the caches.
  const double per_plane =
      std::max(transfer_seconds(pass, machine), 8 / machine.device_rate) * plane;
  const double tile =
      std::sqrt(real(frame[0]) * seconds_per_tile(pass, plane, machine) / per_plane);
  return std::max<std::int64_t>(std::llround(tile), 1);
}

}  // namespace spillway::detail::plan
