#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "spillway/shape.hpp"

namespace spillway::detail {

/// Where the rows of a block stand in one range of bytes.
struct Pitches {
  std::size_t row = 0;
  std::size_t plane = 0;
};

/// The shape of a copy between a `near` range of bytes and a `far` one.
struct Block {
  std::size_t width = 0;  ///< The bytes of one row.
  std::size_t rows = 1;
  std::size_t planes = 1;
  Pitches near{};
  Pitches far{};

  [[nodiscard]] std::size_t bytes() const { return width * rows * planes; }

  /// From the first byte to the last on the far side.
  [[nodiscard]] std::size_t far_span() const {
    return (planes - 1) * far.plane + (rows - 1) * far.row + width;
  }

  /// The same copy in rows as long and as few planes as possible.
  [[nodiscard]] Block merged() const;
};

/// A block, and where its two sides start.
struct Copy {
  Block block;
  std::byte* near = nullptr;
  std::byte* far = nullptr;
};

[[nodiscard]] std::size_t copied_bytes(std::span<const Copy> copies);

/// A box of cells stored in C order.
struct Dense {
  Box3 box;
  std::size_t cell_bytes = 0;

  [[nodiscard]] std::size_t bytes() const { return box.volume() * cell_bytes; }
  [[nodiscard]] Pitches pitches() const;
  [[nodiscard]] std::size_t offset(const Index3& cell) const;
};

/// The copy of a box of cells that `near` and `far` both store.
[[nodiscard]] Block block_of(const Box3& box, const Dense& near, const Dense& far);

/// Calls `use(near_offset, far_offset)` for each row.
template <class Use>
void for_each_row(const Block& block, const Use& use) {
  for (std::size_t plane = 0; plane < block.planes; ++plane) {
    for (std::size_t row = 0; row < block.rows; ++row) {
      use(plane * block.near.plane + row * block.near.row,
          plane * block.far.plane + row * block.far.row);
    }
  }
}

enum class Toward : std::uint8_t { near, far };

void copy_block(const Block& block, std::byte* near, std::byte* far, Toward toward);

/// Copies the cells `box` from memory that stores `from_layout` to memory that stores `to_layout`.
void copy_cells(const Box3& box, const Dense& from_layout, std::byte* from, const Dense& to_layout,
                std::byte* to);

/// Cuts a block whose far side starts at `far_offset` into parts that each lie in one far page, and
/// calls `use(part, near_offset, far_offset)` for them in order.
void split_at_pages(const Block& block, std::size_t far_offset, std::size_t page_bytes,
                    const std::function<void(const Block&, std::size_t, std::size_t)>& use);

}  // namespace spillway::detail
