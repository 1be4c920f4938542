#pragma once

// What an HDF5 file says about its datasets.

#include <optional>
#include <string>
#include <vector>

#include "io/hdf5_handle.hpp"
#include "io/packing.hpp"

namespace spillway::detail::hdf5 {

/// Empty unless the attribute is a list of at most `most` numbers.
[[nodiscard]] std::optional<std::vector<double>> numbers_in(const Calls& calls, const Id& attribute,
                                                            hssize_t most);

/// Throws FileError if one of the attributes has a type that it cannot have.
[[nodiscard]] Packing packing_of(const Calls& calls, const Id& dataset, const Element& element,
                                 const std::string& label);

/// Gives the file `to` the groups, links and attributes of `from`. Both have one dataset, under the
/// same name. If its cells are now `unpacked`, the attributes that described the packing are left
/// out.
void copy_metadata(const Calls& calls, const Id& from, const Id& to, bool unpacked);

}  // namespace spillway::detail::hdf5
