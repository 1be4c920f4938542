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

/// The axes of a file that are the array's. One after them holds the numbers of a cell.
struct AxisRange {
  std::vector<std::int64_t> index;  ///< Where the array lies on the axes before them.
  int count = 0;

  [[nodiscard]] int first() const { return static_cast<int>(index.size()); }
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

  /// Set besides if any thread can read the box of one chunk, to the first pointer. It works in the
  /// `work_bytes` at the second.
  std::function<void(const Box3&, const AxisRange&, std::byte*, std::byte*)> read_chunk{};
  std::size_t work_bytes = 0;

  /// Of `values`, which has one for each of the file's axes, those of the array's.
  [[nodiscard]] Index3 on_axes(const std::vector<std::int64_t>& values) const {
    Index3 picked{1, 1, 1};
    for (int axis = 0; axis < axes.count; ++axis) picked[axis] = values[axes.first() + axis];
    return picked;
  }
};

/// Opens a `.npy` or HDF5 file and checks that it holds what its header claims. Throws FileError.
[[nodiscard]] ArrayFile open_array_file(const std::filesystem::path& path,
                                        const std::string& dataset);

/// The same for `.npy` alone, which any thread may do.
[[nodiscard]] ArrayFile open_npy_file(const std::filesystem::path& path);

}  // namespace spillway::detail
