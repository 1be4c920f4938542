#pragma once

#include <cstddef>
#include <optional>

#include "io/packing.hpp"
#include "spillway/element.hpp"

namespace spillway::detail {

/// Turns cells as a file has them into cells as an array has them.
class Conversion {
 public:
  /// Empty unless `to` is `from`, or holds all its values, or is a double and `from` an integer.
  [[nodiscard]] static std::optional<Conversion> between(const Element& from, bool swap_bytes,
                                                         const Element& to);

  /// For cells that are used as they are.
  explicit Conversion(std::size_t cell_bytes) : from_bytes_(cell_bytes), to_bytes_(cell_bytes) {}

  /// The same, followed by unpacking. The new cells are floats or doubles.
  [[nodiscard]] Conversion unpacking(const Packing& packing) const;

  /// The same for cells that are `count` of these.
  [[nodiscard]] Conversion times(std::size_t count) const;

  [[nodiscard]] std::size_t from_bytes() const { return from_bytes_; }
  [[nodiscard]] std::size_t to_bytes() const { return to_bytes_; }

  /// Converts in place: `cells` has room for `count` new cells and starts with the old ones.
  void apply(std::byte* cells, std::size_t count) const;

 private:
  std::size_t from_bytes_;
  std::size_t to_bytes_;
  std::size_t numbers_per_cell_ = 1;
  void (*swap_)(std::byte*, std::size_t) = nullptr;
  void (*widen_)(std::byte*, std::size_t) = nullptr;
  void (*unpack_)(std::byte*, std::size_t, const Packing&) = nullptr;
  Packing packing_;
};

/// True for the sizes of each kind that can be read.
[[nodiscard]] bool is_supported(const Element& element);

}  // namespace spillway::detail
