#pragma once

#include <string>

#include "storage/hdf5_handle.hpp"

namespace spillway::detail::hdf5 {

/// A virtual dataset takes its cells from other datasets, and HDF5 reads a missing one as zeros.
/// This throws FileError for it instead, about the file `label`.
void require_sources(const Calls& calls, const Id& dataset, const std::string& label);

}  // namespace spillway::detail::hdf5
