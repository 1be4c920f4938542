#include "weno/solver/footprint.hpp"

#include <algorithm>

#include "spillway/size.hpp"
#include "weno/numerics/moments.hpp"
#include "weno/solver/readings.hpp"

namespace spillway::weno {

Footprint footprint_of(const Case& flow, int ranks, DeviceKind device) {
  const Physics& physics = flow.physics;
  const Grid& grid = physics.grid;
  const std::uint64_t real = physics.scheme.single_precision ? sizeof(float) : sizeof(double);
  const std::uint64_t fields = grid.axes + 2;
  const int reach = physics.scheme.reach() + (physics.bodies.empty() ? 0 : 1);
  std::uint64_t plane = 1;
  for (int axis = 0; axis + 1 < grid.axes; ++axis) plane *= grid.cells[axis] + 2 * reach;
  const std::uint64_t cells = (grid.size() - 1) / ranks + 1;
  const std::uint64_t padded = plane * ((grid.cells[grid.axes - 1] - 1) / ranks + 1 + 2 * reach);

  const std::uint64_t page = device == DeviceKind::cuda ? 2 * MiB : 4 * KiB;
  const auto ring = [&](std::uint64_t bytes) { return (bytes + page - 1) / page * page; };
  const auto buffer = [&](std::uint64_t bytes) {
    return 2 * bytes > page ? ring(bytes) : bytes + KiB;
  };
  // Three states and the start, and a snapshot's velocity and picture.
  std::uint64_t in_core = 4 * fields * buffer(padded * real) + buffer(3 * padded * real) +
                          buffer(padded * sizeof(float));
  // Each of the three states spans about a step's lag, and a few planes are in flight.
  std::uint64_t window = 3 * fields * ring(plane * real * (3 * reach + 3)) + page + 16 * KiB;
  std::uint64_t state = cells * fields * real;
  if (has_sensor(physics)) {
    in_core += buffer(padded);
    window += ring(plane * (4 * reach + 3)) + fields * ring(plane * real);
  }
  if (!physics.bodies.empty()) {
    state += cells * sizeof(Site);
    in_core += buffer(padded * sizeof(Site)) + buffer(padded);
    window += ring(plane * sizeof(Site) * (5 * reach + 3));
  }
  if (const std::optional<Averaging>& averaging = flow.output.statistics) {
    const int axis = averaging->line_axis;
    const std::uint64_t lines = axis < 0 ? padded : cells / grid.cells[axis] + 1;
    state += lines * sizeof(Sums);
    in_core += (axis < 0 ? 1 : 2) * buffer(lines * sizeof(Sums));
    window += ring(3 * plane * sizeof(Sums) / (axis < 0 ? 1 : grid.cells[axis]));
  }
  return {state, in_core, std::min(window, in_core)};
}

}  // namespace spillway::weno
