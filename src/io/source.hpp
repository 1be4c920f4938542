#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "base/strided.hpp"
#include "base/thread_pool.hpp"
#include "io/array_file.hpp"
#include "io/chunks.hpp"
#include "io/conversion.hpp"

namespace spillway::detail {

/// An array that any thread can read boxes of: one in C order in a file, one in chunks, or one
/// behind a reader.
class Source {
 public:
  /// The file has `bytes` of the array, from `offset`. What is missing at the end reads as zeros.
  /// A cell starts `step` cells after the one before.
  Source(File file, std::uint64_t offset, std::uint64_t bytes, const Index3& extent,
         const Conversion& conversion, std::uint64_t step = 1);

  /// One in chunks. If they are in a file of the library's, that is `file`.
  explicit Source(Chunks chunks, File file = {});

  /// One that the program reads by itself.
  explicit Source(std::function<void(const Box3&, std::byte*)> reader)
      : reader_(std::move(reader)) {}

  /// Null unless it is in chunks, of which `read` decodes all that its box meets.
  [[nodiscard]] const std::shared_ptr<const Chunks>& chunks() const { return chunks_; }

  /// Stores the converted cells of `box` in C order.
  void read(const Box3& box, std::byte* to) const;

  /// Throws FileError if the file has been written to since it was opened.
  void check_unchanged() const;

 private:
  void read_spaced(std::uint64_t first, std::size_t cells, std::byte* to) const;

  File file_;
  struct stat opened_{};
  std::uint64_t offset_ = 0;
  std::uint64_t bytes_ = 0;
  std::uint64_t step_ = 1;
  Dense layout_{};
  Conversion conversion_{1};
  std::function<void(const Box3&, std::byte*)> reader_;
  std::shared_ptr<const Chunks> chunks_;
};

/// Takes the file of `array` if passes can read the array from there, with `host_bytes` as the
/// budget for its chunks. If not, the array must be imported.
[[nodiscard]] std::optional<Source> source_of(ArrayFile& array, const Conversion& conversion,
                                              std::uint64_t host_bytes, bool may_spill);

/// Takes the cells of a box in C order. Several threads may call it at once.
using PutCells = std::function<void(const Dense&, std::byte*)>;

/// Reads the cells `share.box` of an array that has no `source_of`: one in Fortran order, or
/// one that only HDF5 can read. Asks `give_up` between blocks, on the calling thread.
void import_share(ArrayFile array, const Conversion& conversion, const Dense& share,
                  const PutCells& put, ThreadPool& threads, const std::function<bool()>& give_up);

}  // namespace spillway::detail
