#pragma once

// Arrays to files. Every rank writes its own part. A file appears under its name only when it is
// complete and synced; until then, and after a failure, what stood there is untouched.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "spillway/array.hpp"
#include "spillway/element.hpp"
#include "spillway/future.hpp"
#include "spillway/load.hpp"

namespace spillway {

enum class Format : std::uint8_t {
  by_name,  ///< `.npy`; `.h5`, `.hdf5` and `.hdf`; `.raw`, `.bin` and `.dat`. In either case.
  npy,
  hdf5,  ///< A file with one dataset.
  raw,
};

struct SaveOptions {
  Format format = Format::by_name;
  std::string dataset = "data";
  /// Replace an existing file even without `Options::force`.
  bool replace = false;
  /// The mode of a new file, before the umask. A replaced file passes on no more than this.
  unsigned mode = 0666;
};

template <int N>
struct WriterOptions {
  /// The shape of a chunk. Chunks form a grid that starts at the array's first cell.
  Shape<N> chunk;
};

namespace detail {
class DatasetParts;
class SharedOutput;

/// What is given for a dataset, or for a part of one.
struct PartCells {
  Element cell;
  Numbers numbers;
  std::vector<std::int64_t> shape;
};

template <class T, int N>
PartCells part_cells(const Array<T, N>& array) {
  PartCells cells{element_of<T>, numbers_of<T>, std::vector<std::int64_t>(N)};
  for (int axis = 0; axis < N; ++axis) cells.shape[axis] = array.shape()[axis];
  return cells;
}

/// A `std::array` of `char` is text, and is saved as one value.
template <class T>
inline constexpr Numbers saved_numbers_of = numbers_of<T>;
template <std::size_t Count>
inline constexpr Numbers saved_numbers_of<std::array<char, Count>>{
    element_of<std::array<char, Count>>};

Promise record_save(const Handle& array, const Element& element, const Numbers& numbers,
                    const std::filesystem::path& path, const SaveOptions& options);
Promise record_save_with(const Handle& array, std::function<void(const Box3&, std::byte*)> writer,
                         const Index3& chunk);
}  // namespace detail

/// Throws now what saving `bytes` to `path` would throw for its name, its folder, an existing file
/// or a full disk. Call it before a long computation.
void check_output(Runtime& runtime, const std::filesystem::path& path,
                  const SaveOptions& options = {}, std::uint64_t bytes = 0);

/// Records the saving of the array as it is now, which then rides along in a pass.
/// Dropping the future does not cancel it, but an error that ends the run first does: the file is
/// safe once `get` has returned. If `T` is a `std::array` of numbers, they become a last axis.
template <class T, int N>
Future<void> save_async(const Array<T, N>& array, const std::filesystem::path& path,
                        const SaveOptions& options = {}) {
  return {detail::record_save(array.handle(), element_of<T>, detail::saved_numbers_of<T>, path,
                              options),
          [](const auto&) {}};
}

/// Returns when the file is complete. It may replace the file that the array was loaded from. An
/// HDF5 file then keeps its groups and attributes, and its dataset's name unless another is given.
template <class T, int N>
void save(const Array<T, N>& array, const std::filesystem::path& path,
          const SaveOptions& options = {}) {
  save_async(array, path, options).get();
}

/// The same for an array that is no longer needed, which then goes to the file and nowhere else.
template <class T, int N>
void save(Array<T, N>&& array, const std::filesystem::path& path, const SaveOptions& options = {}) {
  const Future<void> saved = save_async(Array<T, N>(std::move(array)), path, options);
  saved.get();
}

/// Records the saving of the array in a format of chunks, such as Zarr or TIFF, which then rides
/// along in a pass. `writer(box, cells)` gets one whole chunk in C order, clipped at the array's
/// upper faces. Each chunk goes once to one rank's writer, which is called from several threads at
/// once. What it refers to must live until `get` has returned, or the runtime has ended. Throws
/// BudgetError if a chunk takes more than half of the host budget.
template <class T, int N>
Future<void> save_with_async(
    const Array<T, N>& array,
    std::type_identity_t<std::function<void(const Box<N>&, const T*)>> writer,
    const WriterOptions<N>& options) {
  return {detail::record_save_with(array.handle(), detail::untyped_callback(std::move(writer)),
                                   detail::with_axes<3>(options.chunk, 1)),
          [](const auto&) {}};
}

/// Returns when all ranks have written their chunks.
template <class T, int N>
void save_with(const Array<T, N>& array,
               std::type_identity_t<std::function<void(const Box<N>&, const T*)>> writer,
               const WriterOptions<N>& options) {
  save_with_async(array, std::move(writer), options).get();
}

/// The same for an array that is no longer needed, which then goes to the writer and nowhere else.
template <class T, int N>
void save_with(Array<T, N>&& array,
               std::type_identity_t<std::function<void(const Box<N>&, const T*)>> writer,
               const WriterOptions<N>& options) {
  const Future<void> saved =
      save_with_async(Array<T, N>(std::move(array)), std::move(writer), options);
  saved.get();
}

/// A file of your own format, put together from arrays and bytes. Dropped without `commit`, it
/// leaves nothing behind, so a program can look at a reduction first.
class OutputFile {
 public:
  /// Of `options`, uses `replace` and `mode`.
  OutputFile(Runtime& runtime, const std::filesystem::path& path, std::uint64_t bytes,
             const SaveOptions& options = {});
  OutputFile(OutputFile&&) = default;

  /// Writes a header or a trailer, which is the same on every rank.
  void write(std::uint64_t offset, std::span<const std::byte> bytes);

  /// Writes bytes that only this rank has. It is not collective, and any thread may call it, also
  /// from a batch.
  void write_own(std::uint64_t offset, std::span<const std::byte> bytes) const;

  /// Records the writing of the array's cells in C order; with `bytes`, of only the first so many.
  template <class T, int N>
  void write(std::uint64_t offset, const Array<T, N>& array,
             std::optional<std::uint64_t> bytes = {}) {
    write_cells(offset, array.handle(), bytes);
  }

  /// Runs the recorded writes and gives the file its name.
  void commit();

 private:
  friend class Hdf5File;
  friend class StackFile;
  OutputFile(std::shared_ptr<detail::Engine> engine, std::shared_ptr<detail::SharedOutput> file,
             std::uint64_t bytes)
      : engine_(std::move(engine)), file_(std::move(file)), bytes_(bytes) {}

  void write_cells(std::uint64_t offset, const detail::Handle& array,
                   std::optional<std::uint64_t> bytes);
  void check_range(std::uint64_t offset, std::uint64_t bytes) const;

  std::shared_ptr<detail::Engine> engine_;
  std::shared_ptr<detail::SharedOutput> file_;
  std::uint64_t bytes_;
  std::vector<detail::Promise> writes_;
};

}  // namespace spillway
