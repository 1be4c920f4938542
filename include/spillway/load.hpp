#pragma once

// Arrays from files. Every rank must see the file, and reads its own part when a pass needs it. The
// file may be replaced or removed after the call, but not changed in place.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "spillway/array.hpp"
#include "spillway/element.hpp"

namespace spillway {

/// What a `.npy` file or an HDF5 dataset holds.
struct FileInfo {
  Element element;
  std::vector<std::int64_t> shape;
};

struct LoadOptions {
  /// The dataset of an HDF5 file. May be left out if the file has only one. Ignored for `.npy`.
  std::string dataset{};
  Layout layout{};
  /// Whether to apply NetCDF's `scale_factor`, `add_offset` and `_Unsigned`, and to read missing
  /// cells as NaN. If this is left out, the cells keep their stored values, and a dataset that has
  /// such attributes gets a warning.
  std::optional<bool> unpack{};
  /// Loads only the part that has this index on the file's leading axes, as `a[t, c]` does in
  /// numpy.
  std::vector<std::int64_t> index{};
};

template <int N>
struct ReaderOptions {
  /// The shape of a chunk. Chunks form a grid that starts at the array's first cell.
  Shape<N> chunk;
  Layout layout{};
};

struct RawOptions {
  /// Where in the file the first cell starts.
  std::uint64_t offset = 0;
  /// How many bytes to use from there. By default, all the rest.
  std::optional<std::uint64_t> bytes{};
  Layout layout{};
};

/// A file seen as records of type `T`. If the last is short, it is padded with zero bytes.
template <class T>
struct Records {
  Array<T, 1> array;
  std::uint64_t bytes = 0;  ///< Without the padding.
};

namespace detail {

Handle load(Runtime& runtime, const std::filesystem::path& path, const Element& element,
            const Numbers& numbers, int axes, const LoadOptions& options);
Handle load_raw(Runtime& runtime, const std::filesystem::path& path, const Element& element,
                int axes, const Index3& extent, const RawOptions& options);
Handle load_with(Runtime& runtime, std::size_t cell_bytes, int axes, const Index3& extent,
                 std::function<void(const Box3&, std::byte*)> reader, const Layout& layout);
Handle load_chunks(Runtime& runtime, std::size_t cell_bytes, int axes, const Index3& extent,
                   std::function<void(const Box3&, std::byte*)> reader, const Index3& chunk,
                   const Layout& layout);
std::pair<Handle, std::uint64_t> load_records(Runtime& runtime, const std::filesystem::path& path,
                                              std::size_t record_bytes, const RawOptions& options);

/// A reader or a writer of the program's, as the library calls it.
template <class Cell, int N>
auto untyped_callback(std::function<void(const Box<N>&, Cell*)> callback) {
  return [call = std::move(callback)](const Box3& box, std::byte* cells) {
    call(with_axes<N>(box), reinterpret_cast<Cell*>(cells));
  };
}

}  // namespace detail

/// Reads only the header. The format is told from the content, not from the name.
[[nodiscard]] FileInfo inspect(Runtime& runtime, const std::filesystem::path& path,
                               const std::string& dataset = {});

/// Loads a `.npy` file or an HDF5 dataset with `N` axes, in any byte order and either axis order.
/// Narrower numbers are widened to `T`, and any integer to `double`; other types are refused.
/// Leading axes of one cell are dropped, after those that `LoadOptions::index` picks a part on. If
/// `T` is a `std::array`, a last axis of its length gives its numbers.
template <class T, int N>
[[nodiscard]] Array<T, N> load(Runtime& runtime, const std::filesystem::path& path,
                               const LoadOptions& options = {}) {
  return Array<T, N>(detail::load(runtime, path, element_of<T>, numbers_of<T>, N, options));
}

/// Loads cells that stand in C order as they do in memory. The size must match `shape` exactly.
template <class T, int N>
[[nodiscard]] Array<T, N> load_raw(Runtime& runtime, const std::filesystem::path& path,
                                   const Shape<N>& shape, const RawOptions& options = {}) {
  return Array<T, N>(
      detail::load_raw(runtime, path, element_of<T>, N, detail::with_axes<3>(shape, 1), options));
}

/// Loads cells of any format: `reader(box, cells)` stores those of a box in C order. It is called
/// when a pass needs them, from several threads at once, and must give the same cells each time.
template <class T, int N>
[[nodiscard]] Array<T, N> load_with(
    Runtime& runtime, const Shape<N>& shape,
    std::type_identity_t<std::function<void(const Box<N>&, T*)>> reader,
    const Layout& layout = {}) {
  return Array<T, N>(detail::load_with(runtime, sizeof(T), N, detail::with_axes<3>(shape, 1),
                                       detail::untyped_callback(std::move(reader)), layout));
}

// The wrapper around the runtime lets the overload above win for braces that would suit both.

/// The same for a format in chunks, such as Zarr or TIFF. The box is always one whole chunk,
/// clipped at the array's upper faces, and a rank asks for it once in a pass. Throws BudgetError if
/// a chunk takes more than half of the host budget.
template <class T, int N>
[[nodiscard]] Array<T, N> load_with(
    std::reference_wrapper<Runtime> runtime, const Shape<N>& shape,
    std::type_identity_t<std::function<void(const Box<N>&, T*)>> reader,
    const ReaderOptions<N>& options) {
  return Array<T, N>(detail::load_chunks(runtime, sizeof(T), N, detail::with_axes<3>(shape, 1),
                                         detail::untyped_callback(std::move(reader)),
                                         detail::with_axes<3>(options.chunk, 1), options.layout));
}

/// Loads a file of any length.
template <class T>
[[nodiscard]] Records<T> load_records(Runtime& runtime, const std::filesystem::path& path,
                                      const RawOptions& options = {}) {
  auto loaded = detail::load_records(runtime, path, sizeof(T), options);
  return {Array<T, 1>(std::move(loaded.first)), loaded.second};
}

}  // namespace spillway
