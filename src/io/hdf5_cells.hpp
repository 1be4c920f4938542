#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "io/array_file.hpp"
#include "io/hdf5_filters.hpp"

namespace spillway::detail::hdf5 {

/// Reads the cells of a dataset that do not simply follow each other in their file.
struct CellReader {
  Id dataset;
  Id memory_type;
  std::size_t number_bytes;
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> chunk;  ///< Empty unless the dataset is chunked.
  std::string label;
  Filters filters{};

  /// As `ArrayFile::read_box`.
  void read_box(const Box3& box, const AxisRange& axes, std::byte* to) const;

  /// As `ArrayFile::read_chunk`. `memory_type` must be the type in the file.
  void read_chunk(const Box3& box, const AxisRange& axes, std::byte* to, std::byte* work) const;

  /// What `read_chunk` needs at `work`.
  [[nodiscard]] std::size_t work_bytes() const;
};

}  // namespace spillway::detail::hdf5
