#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "io/draft.hpp"
#include "spillway/hdf5_file.hpp"

namespace spillway::detail {

/// The size of a dataset's cells. Throws UsageError if it is past the limit of an array.
[[nodiscard]] std::uint64_t dataset_bytes(const Hdf5Contents::Dataset& dataset);

/// Whether a new file takes the groups and attributes of the one that it replaces. If so, both have
/// one dataset, under the same name.
enum class Inheritance : std::uint8_t { none, whole, without_packing };

/// Writes to `draft`, which is to become `path`, all of an HDF5 file but the cells of its datasets.
/// Returns where those go; each dataset is contiguous. The same contents give the same bytes.
[[nodiscard]] std::vector<std::uint64_t> frame_hdf5(const Draft& draft,
                                                    const std::filesystem::path& path,
                                                    const Hdf5Contents& contents,
                                                    Inheritance inheritance = Inheritance::none);

}  // namespace spillway::detail
