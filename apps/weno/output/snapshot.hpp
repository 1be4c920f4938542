#pragma once

// Snapshots are VTKHDF image data, with the moment of the run in a group of their own.

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <memory>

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

/// As the times 3 x 0.1 and 0.3 are.
[[nodiscard]] inline bool same_but_for_rounding(double a, double b) {
  return std::abs(a - b) <= 1e-14 * std::abs(b);
}

/// A snapshot with all but the datasets above, which a `Flow` writes. It replaces any file there.
[[nodiscard]] std::shared_ptr<Hdf5File> new_snapshot(Runtime& runtime,
                                                     const std::filesystem::path& path,
                                                     const Physics& physics, const Moment& moment);

/// One from another program is at step 0, time 0. Throws FileError.
[[nodiscard]] Moment moment_in(Runtime& runtime, const std::filesystem::path& path);

/// The same, and throws unless the snapshot is of `grid`.
[[nodiscard]] Moment check_snapshot(Runtime& runtime, const std::filesystem::path& path,
                                    const Grid& grid);

}  // namespace spillway::weno
