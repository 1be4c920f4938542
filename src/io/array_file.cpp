#include "io/array_file.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "io/hdf5.hpp"
#include "io/npy.hpp"
#include "spillway/size.hpp"

namespace spillway::detail {
namespace {

std::string bytes_at(const File& file, std::uint64_t offset) {
  std::string bytes(std::min<std::uint64_t>(8, file.size() - offset), '\0');
  file.read(offset, reinterpret_cast<std::byte*>(bytes.data()), bytes.size());
  return bytes;
}

/// The signature stands at the start or after a user block, as in MATLAB's files.
bool is_hdf5(const File& file) {
  for (std::uint64_t at = 0; at < file.size(); at = std::max<std::uint64_t>(2 * at, 512)) {
    if (bytes_at(file, at) == "\x89HDF\r\n\x1a\n") return true;
  }
  return false;
}

std::string_view what_else(const std::string& start) {
  if (start.empty()) return "is empty";
  if (npy_magic.starts_with(start)) return "is truncated: it ends inside its header";
  if (start.starts_with("PK")) return "is a zip archive. Unzip a .npz file to get its .npy files";
  if (start.starts_with("\x1f\x8b")) return "is compressed with gzip. Unpack it first";
  return "is neither a .npy nor an HDF5 file";
}

void check_size(const ArrayFile& array) {
  std::string claim;
  for (const std::int64_t extent : array.info.shape) {
    claim += fmt::format("{}{}", claim.empty() ? "" : " x ", extent);
  }
  claim += " cells of " + array.info.element.name();
  const auto bytes = array_bytes(array.info.shape, array.info.element.size);
  if (!bytes) {
    throw FileError(fmt::format("{} claims {}, past the limit of {} for an array",
                                array.file.label(), claim, format_bytes(max_array_bytes)));
  }
  const std::uint64_t present = array.file.size() - std::min(array.offset, array.file.size());
  if (!array.read_box && present < *bytes) {
    throw FileError(
        fmt::format("{} is truncated: its header claims {} ({} bytes), but only {} bytes follow",
                    array.file.label(), claim, *bytes, present));
  }
}

}  // namespace

std::optional<std::uint64_t> array_bytes(const std::vector<std::int64_t>& shape,
                                         std::size_t cell_bytes) {
  std::uint64_t bytes = cell_bytes;
  for (const std::int64_t extent : shape) {
    // An empty axis is no excuse for an absurd one.
    const auto cells = static_cast<std::uint64_t>(std::max<std::int64_t>(extent, 1));
    if (extent < 0 || bytes > max_array_bytes / cells) return std::nullopt;
    bytes *= cells;
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : bytes;
}

ArrayFile open_npy_file(const std::filesystem::path& path) {
  ArrayFile array;
  array.file = File::open_to_read(path);
  if (!bytes_at(array.file, 0).starts_with(npy_magic)) {
    throw FileError(array.file.label() + " is no .npy file");
  }
  read_npy_header(array);
  check_size(array);
  return array;
}

ArrayFile open_array_file(const std::filesystem::path& path, const std::string& dataset) {
  ArrayFile array;
  array.file = File::open_to_read(path);
  const std::string start = bytes_at(array.file, 0);
  if (start.starts_with(npy_magic)) {
    read_npy_header(array);
  } else if (is_hdf5(array.file)) {
    array.is_hdf5 = true;
    read_hdf5_header(array, path, dataset);
  } else {
    throw FileError(fmt::format("{} {}", array.file.label(), what_else(start)));
  }
  check_size(array);
  return array;
}

}  // namespace spillway::detail
