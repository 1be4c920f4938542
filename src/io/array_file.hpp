#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "io/file.hpp"
#include "io/packing.hpp"
#include "spillway/load.hpp"

namespace spillway::detail {

inline constexpr std::uint64_t max_array_bytes = std::uint64_t{1} << 50U;

/// The size of an array. Empty if an extent is negative or the size is past `max_array_bytes`.
[[nodiscard]] std::optional<std::uint64_t> array_bytes(const std::vector<std::int64_t>& shape,
                                                       std::size_t cell_bytes);

/// The axes of a file that are the array's. Those before have one cell, and one after holds the
/// numbers of a cell.
struct AxisRange {
  int first = 0;
  int count = 0;
};

/// An open file and what its header says of an array in it.
struct ArrayFile {
  File file;
  FileInfo info;
  bool is_hdf5 = false;
  bool swap_bytes = false;
  bool fortran_order = false;
  std::uint64_t offset = 0;
  Packing packing{};
  AxisRange axes{};  ///< For the reader to set.

  /// Set if the cells do not simply follow each other from `offset`. It reads a box in C order, on
  /// the calling thread only, and best in whole blocks of the shape `chunk`.
  std::function<void(const Box3&, const AxisRange&, std::byte*)> read_box{};
  std::vector<std::int64_t> chunk{};
  std::int64_t smallest_chunk = INT64_MAX;  ///< In the file's cells. It may be a source's.
};

/// Opens a `.npy` or HDF5 file and checks that it holds what its header claims. Throws FileError.
[[nodiscard]] ArrayFile open_array_file(const std::filesystem::path& path,
                                        const std::string& dataset);

/// The same for `.npy` alone, which any thread may do.
[[nodiscard]] ArrayFile open_npy_file(const std::filesystem::path& path);

}  // namespace spillway::detail
