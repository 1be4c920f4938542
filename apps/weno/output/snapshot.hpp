#pragma once

// Snapshots hold the primitive variables, and the moment of the run in a group of their own.

#include <cmath>
#include <filesystem>
#include <memory>

#include "weno/output/grid_file.hpp"

namespace spillway::weno {

inline constexpr const char* density_dataset = "VTKHDF/CellData/density";
inline constexpr const char* velocity_dataset = "VTKHDF/CellData/velocity";
inline constexpr const char* pressure_dataset = "VTKHDF/CellData/pressure";
inline constexpr const char* body_dataset = "VTKHDF/CellData/body";

/// As the times 3 x 0.1 and 0.3 are.
[[nodiscard]] inline bool same_but_for_rounding(double a, double b) {
  return std::abs(a - b) <= 1e-14 * std::abs(b);
}

/// A snapshot with all but the datasets above, which a `Flow` writes.
[[nodiscard]] std::shared_ptr<GridFile> new_snapshot(Runtime& runtime,
                                                     const std::filesystem::path& path,
                                                     const Physics& physics, const Moment& moment);

// The rest are collective, and throw FileError.

/// One from another program is at step 0, time 0.
[[nodiscard]] Moment moment_in(Runtime& runtime, const std::filesystem::path& path);

/// The same, and throws if it is of a later version.
[[nodiscard]] Moment check_snapshot(Runtime& runtime, const std::filesystem::path& path);

/// Where the cells of an axis are.
struct Positions {
  std::vector<double> faces;
  std::vector<double> centres;
};

/// Along the axes of `grid`. A file that does not say is taken to fill the grid's box.
[[nodiscard]] std::array<Positions, 3> positions_in(Runtime& runtime,
                                                    const std::filesystem::path& path,
                                                    const Grid& grid);

/// Throws unless the cells, which are as many as the grid's, lie where those do.
void check_places(Runtime& runtime, const std::filesystem::path& path, const Grid& grid);

[[nodiscard]] bool has_bodies(Runtime& runtime, const std::filesystem::path& path);

}  // namespace spillway::weno
