#pragma once

// HDF5 is not thread-safe, so threads take turns with it, and it does as little as it can.
// Contiguous data is reached at its offset like any other file's, and the common filters of chunks
// are undone without it.

#include <cstdint>
#include <filesystem>
#include <string>

#include "io/array_file.hpp"

namespace spillway::detail {

/// Describes `dataset`, or if that is empty the file's only one.
void read_hdf5_header(ArrayFile& array, const std::filesystem::path& path,
                      const std::string& dataset);

/// The name of the dataset in `path`, if that is an HDF5 file with one. Throws FileError if it has
/// several, which replacing the file would lose.
std::optional<std::string> only_dataset_in(const std::filesystem::path& path);

/// Empty if there is no such attribute.
[[nodiscard]] std::optional<std::vector<double>> read_hdf5_attribute(
    const std::filesystem::path& path, const std::string& object, const std::string& name);

}  // namespace spillway::detail
