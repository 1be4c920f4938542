#pragma once

// Cell data on a grid, as VTKHDF: image data if the grid is uniform, and otherwise a rectilinear
// grid. Only recent readers know the latter, so it gets an XDMF file that points into it.

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "spillway/hdf5_file.hpp"
#include "weno/case/case.hpp"

namespace spillway::weno {

inline constexpr const char* own_group = "spillway";
inline constexpr const char* cell_group = "VTKHDF/CellData/";

struct Moment {
  std::int64_t step = 0;
  double time = 0;
};

[[nodiscard]] std::string faces_dataset(int axis);
[[nodiscard]] std::string centres_dataset(int axis);

/// The grid of some of `grid`'s cells. On the axes that are `joined`, they count as one.
[[nodiscard]] Grid part_of(const Grid& grid, const Extent& cells,
                           const std::array<bool, 3>& joined = {});

class GridFile {
 public:
  struct Field {
    std::string name;
    Element element;
    bool vector = false;
  };

  /// Collective. It has all but the cells of the `fields`, and replaces any file there.
  GridFile(Runtime& runtime, const std::filesystem::path& path, const Grid& grid, const Gas& gas,
           const Moment& moment, const std::vector<Field>& fields,
           const std::vector<Hdf5Contents::Attribute>& more = {});

  [[nodiscard]] Hdf5File& datasets() { return file_; }
  void commit();

 private:
  Runtime* runtime_;
  std::filesystem::path path_;
  Hdf5File file_;
  std::string xdmf_;
};

/// Collective. The bytes are the same on every rank, and replace any file there.
void write_file(Runtime& runtime, const std::filesystem::path& path,
                std::span<const std::byte> bytes);

}  // namespace spillway::weno
