#pragma once

// A file with more axes than an array can have, written part by part.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

#include "spillway/load.hpp"
#include "spillway/save.hpp"

namespace spillway {

/// A new `.npy`, HDF5 or raw file with one array of up to 32 axes, such as time, channel and three
/// of space. As with `OutputFile`, nothing appears unless `commit` is called.
class StackFile {
 public:
  /// `info` gives the type of the file's numbers and its whole shape. `options` are those of
  /// `save`.
  StackFile(Runtime& runtime, const std::filesystem::path& path, const FileInfo& info,
            const SaveOptions& options = {});

  /// Records the writing of the part that has `index` on the file's leading axes. The array has the
  /// shape of the other axes, except that a cell that is a `std::array` of numbers gives the last.
  template <class T, int N>
  void write(const Array<T, N>& array, const std::vector<std::int64_t>& index) {
    write_part(array.handle(), detail::part_cells(array), index);
  }

  /// Runs the recorded writes and gives the file its name. Every part must have been written.
  void commit();

 private:
  static OutputFile create(Runtime& runtime, const std::filesystem::path& path,
                           const FileInfo& info, const SaveOptions& options,
                           std::shared_ptr<detail::DatasetParts>& parts);
  void write_part(const detail::Handle& array, const detail::PartCells& cells,
                  const std::vector<std::int64_t>& index);

  std::shared_ptr<detail::DatasetParts> parts_;
  OutputFile file_;
};

}  // namespace spillway
