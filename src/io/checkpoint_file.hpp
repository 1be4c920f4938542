#pragma once

// The header of a checkpoint. docs/clusters.md gives the format.

#include <cstdint>
#include <string>
#include <vector>

#include "io/file.hpp"
#include "spillway/error.hpp"

namespace spillway::detail {

inline constexpr std::size_t max_checkpoint_header = std::size_t{64} << 20U;

/// A checkpoint that is not as it was written, for which an earlier one can stand in.
class Damage : public FileError {
 public:
  using FileError::FileError;
};

struct CheckpointFile {
  struct Entry {
    std::string name;
    std::string type;
    std::vector<std::int64_t> shape;
    std::uint64_t bytes = 0;
    std::uint32_t checksum = 0;
    std::uint64_t offset = 0;  ///< Not stored: the arrays follow the header and each other.
  };

  std::int64_t step = 0;
  std::string description;
  std::string state;
  std::vector<Entry> arrays;

  /// Its length does not depend on the checksums.
  [[nodiscard]] std::string header() const;

  /// Sets the offsets, and returns the size of the file.
  std::uint64_t lay_out(std::uint64_t header_bytes);

  /// Checks the header and the size. Throws Damage, or FileError for a later format.
  [[nodiscard]] static CheckpointFile read(const File& file);
};

}  // namespace spillway::detail
