#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/hdf5_handle.hpp"

namespace spillway::detail::hdf5 {

/// The filters of a chunked dataset, undone without HDF5, so that several threads can do it at
/// once.
class Filters {
 public:
  /// Those of a dataset that was made with `creation`. Empty if it has any but deflate, shuffle and
  /// Fletcher-32, or if it leaves some chunks unfiltered without marking them.
  [[nodiscard]] static std::optional<Filters> of(const Calls& calls, const Id& creation);

  /// The most that a chunk of `bytes` takes at any stage.
  [[nodiscard]] static std::size_t room_for(std::size_t bytes);

  /// Turns a chunk as it is `stored` into its `bytes` of cells, and returns where they are. It uses
  /// the memory at `stored` and at `spare`, which each have `room_for(bytes)`. A bit of `skipped`
  /// marks a filter that the chunk has not been through. Throws FileError, which names `label`.
  [[nodiscard]] std::byte* undo(std::span<std::byte> stored, std::uint32_t skipped,
                                std::byte* spare, std::size_t bytes,
                                const std::string& label) const;

 private:
  struct Filter {
    H5Z_filter_t kind;
    unsigned number_bytes;  ///< For a shuffle.
  };

  std::vector<Filter> filters_;  ///< In the order of writing.
};

}  // namespace spillway::detail::hdf5
