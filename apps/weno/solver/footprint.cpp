#include "weno/solver/footprint.hpp"

#include <algorithm>

#include "spillway/size.hpp"

namespace spillway::weno {

Footprint footprint_of(const Physics& physics, int ranks, DeviceKind device) {
  const Grid& grid = physics.grid;
  const std::uint64_t real = physics.scheme.single_precision ? sizeof(float) : sizeof(double);
  const std::uint64_t fields = grid.axes + 2;
  const int reach = physics.scheme.reach();
  std::uint64_t plane = 1;
  for (int axis = 0; axis + 1 < grid.axes; ++axis) plane *= grid.cells[axis] + 2 * reach;
  const std::uint64_t cells = (grid.size() - 1) / ranks + 1;
  const std::uint64_t padded = plane * ((grid.cells[grid.axes - 1] - 1) / ranks + 1 + 2 * reach);

  const std::uint64_t page = device == DeviceKind::cuda ? 2 * MiB : 4 * KiB;
  const auto ring = [&](std::uint64_t bytes) { return (bytes + page - 1) / page * page; };
  const auto buffer = [&](std::uint64_t bytes) {
    return 2 * bytes > page ? ring(bytes) : bytes + KiB;
  };
  // Three states, a snapshot's velocity and picture, and the start, which has no ghosts.
  const std::uint64_t in_core = 3 * fields * buffer(padded * real) + buffer(3 * padded * real) +
                                buffer(padded * sizeof(float)) + fields * buffer(cells * real);
  // Each of the three states spans about a step's lag, and a few planes are in flight.
  const std::uint64_t window = 3 * fields * ring(plane * real * (3 * reach + 3)) + page + 16 * KiB;
  return {cells * fields * real, in_core, std::min(window, in_core)};
}

}  // namespace spillway::weno
