#pragma once

// Snapshots are VTKHDF image data, with the moment of the run in a group of their own.

#include <cstdint>
#include <filesystem>

#include "spillway/hdf5_file.hpp"
#include "weno/case/case.hpp"

namespace spillway::weno {

inline constexpr const char* density_dataset = "VTKHDF/CellData/density";
inline constexpr const char* velocity_dataset = "VTKHDF/CellData/velocity";
inline constexpr const char* pressure_dataset = "VTKHDF/CellData/pressure";

struct Moment {
  std::int64_t step = 0;
  double time = 0;
};

[[nodiscard]] Hdf5Contents snapshot_contents(const Physics& physics, const Moment& moment);

/// Throws FileError unless the snapshot is of `grid`. One from another program is at step 0, time
/// 0.
[[nodiscard]] Moment check_snapshot(Runtime& runtime, const std::filesystem::path& path,
                                    const Grid& grid);

}  // namespace spillway::weno
