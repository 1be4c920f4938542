#include "plan/cost.hpp"

#include <algorithm>
#include <cmath>

#include "base/strided.hpp"
#include "plan/ghosts.hpp"
#include "plan/residency.hpp"
#include "spillway/size.hpp"

namespace spillway::detail::plan {
namespace {

constexpr double pass_seconds = 30e-6;       // Planning, and waiting for the device at the end.
constexpr double exchange_seconds = 250e-6;  // Listing the ghosts, and starting them on their way.
constexpr double hop_seconds = 10e-6;   // An agreement takes one for each doubling of the ranks.
constexpr double tile_seconds = 60e-6;  // Events and polling.
constexpr double copy_seconds = 3e-6;   // The bus is idle between two copies.

/// More workspace than this buys no speed, and would crowd arrays out of the device.
constexpr double ample_workspace_cells = 1 << 25;

// What was measured of fused kernels on an H100. They reach a part of the memory's rate. For each
// byte that a step would move, they take the time of some bytes of shared memory, and of more for
// each point of the stencil.
constexpr double fused_memory_share = 0.88;
constexpr double shared_bytes_per_byte = 1;
constexpr double shared_bytes_per_point = 0.17;

double real(auto value) { return static_cast<double>(value); }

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
  const auto bytes_of = [&](int v) {  // The launch's box need not be larger than a guest.
    if (pass.versions[v].guest == none) return pass.bytes_of(v);
    return pass.launch(j).sparse ? 0 : pass.bytes_of(v) / part_of(pass, j);
  };
  for (const PassOperand& operand : pass.launches[j].operands) {
    if (operand.output != none) moved.touched += bytes_of(operand.output);
    if (operand.input == none) continue;
    const double bytes = bytes_of(operand.input);
    moved.touched += bytes;
    moved.read_again +=
        bytes * real(operand.reach.below[pass.axis] + operand.reach.above[pass.axis]);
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
  if (launch.steps > 1) {
    // Along axis 1, the blocks fill their levels for a march that may be very short.
    const double march = real(std::max<std::int64_t>(pass.partition().widest(launch.box.hi)[0], 1));
    const double filling = pass.axis * 2.0 * launch.steps * launch.fusable->form.radius[0] / march;
    return (1 + filling) * fused_seconds(launch, launch.steps, machine);
  }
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

/// For each cell of a tile's edge. A stencil that is bound by its operations does about a plane's
/// worth of them twice.
double edge_seconds(const Pass& pass, int j, const Machine& machine) {
  const double bytes = bytes_of_launch(pass, j).read_again;
  return bytes / machine.device_rate +
         (bytes > 0 ? pass.launch(j).operations / machine.operation_rate : 0);
}

/// A tile of an array that is streamed along a later axis has a run in every page, or in every
/// plane of its first.
double seconds_to_start_copies(const Pass& pass) {
  double copies = 0;
  for (int v = 0; v < std::ssize(pass.versions) && !pass.guests.empty(); ++v) {
    const PassVersion& version = pass.versions[v];
    if (pass.streamed_axis(v) <= 0 || (version.writer != none && !version.kept)) continue;
    const Index3 share = pass.partition_of(v).widest(pass.version(v).extent);
    const double pages = real(Dense{{{}, share}, pass.version(v).cell_bytes}.bytes()) / (8 * MiB);
    copies += std::min(real(share[0]), pages);
  }
  return copies * copy_seconds;
}

double seconds_per_tile(const Pass& pass, double plane_cells, const Machine& machine) {
  double seconds = tile_seconds + (pass.streamed ? seconds_to_start_copies(pass) : 0);
  for (int j = 0; j < pass.size(); ++j) {
    const Launch& launch = pass.launch(j);
    // Fused steps compute the planes that they read again.
    const double again = launch.steps > 1
                             ? 2.0 * launch.steps * launch.fusable->form.radii()[pass.axis] *
                                   seconds_per_cell(pass, j, machine)
                             : edge_seconds(pass, j, machine);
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
  double copied = 0;  ///< Those of them that are worth a copy in memory.
  double to_files = 0;
};

Flows flows_of(const Pass& pass) {
  Flows flows;
  for (int v = 0; v < std::ssize(pass.versions); ++v) {
    const PassVersion& version = pass.versions[v];
    const double bytes = pass.bytes_of(v);
    if (version.writer != none) {
      if (version.kept) flows.to_host += bytes;
    } else if (pass.version(v).origin == Origin::stored) {
      flows.from_host += bytes;
      if (version.kept) flows.staying += bytes;
    } else if (pass.version(v).origin != Origin::blank) {
      flows.from_files += bytes;
      if (version.read_later || pass.version(v).origin == Origin::file) flows.copied += bytes;
    }
  }
  for (int j = 0; j < pass.size(); ++j) {
    if (!pass.launch(j).saves) continue;
    const int v = pass.launches[j].operands[0].input;
    flows.to_files += (pass.versions[v].guest == none ? part_of(pass, j) : 1) * pass.bytes_of(v);
  }
  return flows;
}

/// How the time of a streamed pass depends on its tile. A thicker one means fewer tiles, but a
/// longer wait for the first and the last, and a window that leaves room for fewer resident cells.
class Streaming {
 public:
  Streaming(const Pass& pass, const Index3& frame, const Machine& machine)
      : machine_(&machine),
        flows_(flows_of(pass)),
        planes_(real(frame[pass.axis])),
        plane_(std::max(real(pass.plane_cells(frame)), 1.0)),
        owned_(std::max(pass.cells_with({}), 1.0)),
        host_bytes_(std::max(real(machine.host_bytes) - 2 * ghost_bytes(pass).all(), 0.0)),
        per_tile_(seconds_per_tile(pass, plane_, machine)),
        thinnest_(real(size_window(pass, frame, 1, 1).bytes())),
        growth_(real(size_window(pass, frame, 2, 1).bytes()) - thinnest_) {
    // Padding is filled on the device, and does not travel.
    const Index3 moved = Frame{pass.frame.extent, pass.frame.halo, {}}.largest(pass.partition());
    plane_ = std::clamp(real(pass.plane_cells(moved)), 1.0, plane_);
    const auto held = [&] {
      return owned_ * (pass.bystanding_bytes() +
                       std::max(flows_.from_host, flows_.staying + flows_.to_host));
    };
    if (held() + owned_ * flows_.copied < host_bytes_) {
      flows_.from_files -= flows_.copied;
      flows_.from_host += flows_.copied;
      flows_.staying += flows_.copied;
    }
    held_ = std::max(held(), 1.0);
  }

  /// The overhead of all the tiles.
  [[nodiscard]] double edges(double tile) const { return std::ceil(planes_ / tile) * per_tile_; }

  /// Of the pass, if its kernels take `computing`.
  [[nodiscard]] double seconds(double tile, double computing) const {
    // These copies are counted as for the thinnest tile, or a large window would seem to save them.
    const double within = 2 * resident_share(1) * (flows_.from_host + flows_.to_host) /
                          machine_->device_rate * plane_;
    const double beyond = transfer_seconds(resident_share(tile)) * plane_;
    return std::max(computing + within * planes_, beyond * planes_) +
           std::max(within, beyond) * tile;
  }

  [[nodiscard]] double best_tile(double computing) const {
    const auto balanced = [&](double per_cell) {
      // Even a pass that moves nothing has no use for a window far larger than the caches.
      per_cell = std::max(per_cell, 8 / machine_->device_rate);
      return std::max(std::round(std::sqrt(planes_ * per_tile_ / (per_cell * plane_))), 1.0);
    };
    // The model is too rough to count on the bus to hide the tiles' overhead, or on the kernels to
    // hide all of the bus.
    constexpr double unhidden = 0.1;
    const auto time = [&](double tile) {
      return seconds(tile, computing) + planes_ / tile * per_tile_ +
             unhidden * transfer_seconds(resident_share(tile)) * plane_ * planes_;
    };
    double best = balanced(transfer_seconds(0));
    if (resident_share(1) == 0) return best;
    constexpr double thinner = 0.8;
    for (auto tile = static_cast<std::int64_t>(balanced(0)); tile >= 1;
         tile = static_cast<std::int64_t>(thinner * real(tile))) {
      if (time(real(tile)) < time(best)) best = real(tile);
    }
    return best;
  }

  [[nodiscard]] double resident_share(double tile) const {
    const double room = real(machine_->device_bytes - machine_->device_bytes / other_windows_part) -
                        thinnest_ - (tile - 1) * growth_;
    return machine_->tile_planes ? 0 : std::clamp(room / held_, 0.0, 1.0);
  }

 private:
  /// Seconds per cell that the bus or the disk is busy.
  [[nodiscard]] double transfer_seconds(double resident) const {
    const double files = machine_->free_files ? 0 : flows_.from_files + flows_.to_files;
    const double stored = (1 - resident) * std::max(flows_.from_host, flows_.to_host);
    const double spilled = 2 * std::max(stored - host_bytes_ / owned_, 0.0);
    return std::max((stored + files) / machine_->bus_rate, (spilled + files) / machine_->disk_rate);
  }

  const Machine* machine_;
  Flows flows_;
  double planes_;
  double plane_;  ///< In cells.
  double owned_;
  double host_bytes_;  ///< What the ghosts that it sends and gets leave for arrays.
  double per_tile_;
  double thinnest_;  ///< The bytes of the window for tiles of one plane,
  double growth_;    ///< and for each plane more.
  double held_ = 0;  ///< The bytes that compete for the rest of the device.
};

/// With the rim, and without the tiles' edges.
double kernel_seconds(const Pass& pass, const Machine& machine) {
  double seconds = 0;
  for (int j = 0; j < pass.size(); ++j) {
    seconds += seconds_per_cell(pass, j, machine) * pass.cells_with(pass.launches[j].halo);
  }
  return seconds;
}

/// What the ghosts and the two agreements add to a pass that takes `seconds` without them.
double ghost_seconds(const Pass& pass, double seconds, const Machine& machine) {
  if (!pass.partition().is_cut()) return 0;
  const GhostBytes ghosts = ghost_bytes(pass);
  const double fixed = exchange_seconds + 2 * hop_seconds * std::log2(pass.partition().ranks());
  if (ghosts.all() == 0) return fixed;
  const double rate = pass.streamed ? machine.host_network_rate : machine.network_rate;
  const double link = ghosts.all() / rate;
  const int waves = side_waves(pass, machine.page_bytes);
  const double first_wave = ghosts.sides / waves / rate;
  // The device waits for the first planes' ghosts, and the last planes wait for theirs.
  if (pass.streamed) {
    return fixed + std::max(ghosts.faces / 2 / rate + first_wave, link + seconds / waves - seconds);
  }
  // Short rows are packed and unpacked at about half of the memory's rate.
  const double packing =
      ghosts.all() * (machine.links_devices ? 8 / machine.device_rate : 2 / machine.bus_rate);
  // The launches that run while ghosts are under way do so in pieces, as if on tiles.
  const double piece =
      seconds_per_tile(pass, real(pass.plane_cells(pass.frame.largest(pass.partition()))), machine);
  const double late = std::min(link / seconds, 1.0);
  const double pieces = (2 + late * (waves - 1)) * std::max(late, 1.0 / pass.size());
  return fixed + packing + std::max(first_wave + pieces * piece, link + 2 * piece - seconds);
}

}  // namespace

Cost estimate(const Pass& pass, std::int64_t tile, const Machine& machine) {
  const double owned = std::max(pass.cells_with({}), 1.0);
  Cost cost;
  cost.computing = kernel_seconds(pass, machine);
  double launching = 0;
  for (int j = 0; j < pass.size(); ++j) {
    const Launch& launch = pass.launch(j);
    const double per_cell = seconds_per_cell(pass, j, machine);
    launching += seconds_to_launch(launch, launch.steps, machine);
    cost.work +=
        owned * (launch.steps > 1 ? launch.steps * unfused_seconds(launch, machine) : per_cell);
    cost.useful += per_cell * owned;
  }
  for (int v = 0; v < std::ssize(pass.versions); ++v) {
    if (pass.versions[v].kept) cost.live_bytes += owned * pass.bytes_of(v);
  }
  cost.seconds = cost.computing + launching;
  if (pass.streamed) {
    const Streaming streaming(pass, pass.frame.largest(pass.partition()), machine);
    cost.computing += streaming.edges(real(tile));
    cost.seconds = streaming.seconds(real(tile), cost.computing);
    cost.evicted_bytes = (1 - streaming.resident_share(real(tile))) * cost.live_bytes;
  }
  cost.seconds += pass_seconds + ghost_seconds(pass, cost.seconds, machine);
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
  const double owned = pass.cells_with({});
  return {.ghosts = ghost_bytes(pass).all(),
          .saved = owned * flows_of(pass).to_files,
          .rim = pass.cells_with(pass.frame.halo) / std::max(owned, 1.0)};
}

std::int64_t best_tile(const Pass& pass, const Index3& frame, const Machine& machine) {
  if (pass.streamed) {
    return std::llround(Streaming(pass, frame, machine).best_tile(kernel_seconds(pass, machine)));
  }
  if (pass.workspace.per_cell == 0) return frame[0];
  const double plane = std::max(real(pass.plane_cells(frame)), 1.0);
  return std::max<std::int64_t>(std::llround(ample_workspace_cells / plane), 64);
}

}  // namespace spillway::detail::plan
