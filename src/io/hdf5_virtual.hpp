#pragma once

#include <cstdint>
#include <string>

#include "io/hdf5_handle.hpp"

namespace spillway::detail::hdf5 {

/// A virtual dataset takes its cells from other datasets, and HDF5 reads a missing one as zeros.
/// This throws FileError for it instead, about the file `label`. Returns the number of cells in
/// the smallest chunk of the dataset or of its sources, or the largest number if none is chunked.
[[nodiscard]] std::int64_t require_sources(const Calls& calls, const Id& dataset,
                                           const std::string& label);

}  // namespace spillway::detail::hdf5
