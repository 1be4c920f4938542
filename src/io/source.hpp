#pragma once

#include <cstdint>

#include "base/strided.hpp"
#include "base/thread_pool.hpp"
#include "io/array_file.hpp"
#include "io/conversion.hpp"

namespace spillway::detail {

/// An array whose cells follow each other in a file in C order. Any thread may read it.
class Source {
 public:
  /// The file has `bytes` of the array, from `offset`. What is missing at the end reads as zeros.
  Source(File file, std::uint64_t offset, std::uint64_t bytes, const Index3& extent,
         const Conversion& conversion);

  /// One that the program reads by itself.
  explicit Source(std::function<void(const Box3&, std::byte*)> reader)
      : reader_(std::move(reader)) {}

  /// Stores the converted cells of `box` in C order.
  void read(const Box3& box, std::byte* to) const;

  /// Throws FileError if the file has been written to since it was opened.
  void check_unchanged() const;

 private:
  File file_;
  struct stat opened_{};
  std::uint64_t offset_ = 0;
  std::uint64_t bytes_ = 0;
  Dense layout_{};
  Conversion conversion_{1};
  std::function<void(const Box3&, std::byte*)> reader_;
};

/// Takes the cells of a box in C order. Several threads may call it at once.
using PutCells = std::function<void(const Dense&, std::byte*)>;

/// Reads the cells `share.box` of an array that cannot be read plane by plane: one in Fortran
/// order, or in chunks. Asks `give_up` between blocks, on the calling thread.
void import_share(ArrayFile array, const Conversion& conversion, const Dense& share,
                  const PutCells& put, ThreadPool& threads, const std::function<bool()>& give_up);

}  // namespace spillway::detail
