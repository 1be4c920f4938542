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

double seconds_per_tile(const Pass& pass, double plane_cells, const Machine& machine) {
  double seconds = tile_seconds;
  for (int j = 0; j < pass.size(); ++j) {
    seconds += machine.launch_seconds +
               bytes_of_launch(pass, j).read_again * plane_cells / machine.device_rate;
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
  for (int j = 0; j < pass.size(); ++j) {
    const double per_cell =
        std::max(bytes_of_launch(pass, j).touched / machine.device_rate,
                 part_of(pass, j) * pass.launch(j).operations / machine.operation_rate);
    cost.useful += per_cell * owned;
    compute += per_cell * cells_with(pass, pass.launches[j].halo);
  }
  for (int v = 0; v < std::ssize(pass.versions); ++v) {
    if (pass.versions[v].kept) cost.live_bytes += owned * real(pass.version(v).cell_bytes);
  }
  cost.seconds = pass_seconds + ghost_seconds(pass, machine);
  if (!pass.streamed) {
    cost.computing = compute;
    cost.seconds += compute + pass.size() * machine.launch_seconds;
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
