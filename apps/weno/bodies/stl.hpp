#pragma once

#include <array>
#include <filesystem>
#include <vector>

namespace spillway::weno {

using Corner = std::array<double, 3>;
using Triangle = std::array<Corner, 3>;

struct Mesh {
  std::vector<Triangle> triangles;  ///< Each has three different corners.
  bool oriented = true;             ///< Neighbours agree on which side is out.
};

/// Reads text or binary. Throws FileError, also if the surface is not closed.
[[nodiscard]] Mesh read_stl(const std::filesystem::path& path);

}  // namespace spillway::weno
