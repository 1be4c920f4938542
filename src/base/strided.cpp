#include "base/strided.hpp"

#include <algorithm>
#include <cstring>

namespace spillway::detail {

Block Block::merged() const {
  Block block = *this;
  const auto fold_planes = [&block] {
    if (block.rows == 1) {
      block.near.row = block.near.plane;
      block.far.row = block.far.plane;
    } else if (block.near.plane != block.rows * block.near.row ||
               block.far.plane != block.rows * block.far.row) {
      return;
    }
    block.rows *= block.planes;
    block.planes = 1;
  };
  const auto fold_rows = [&block] {
    if (block.near.row == block.width && block.far.row == block.width) {
      block.width *= block.rows;
      block.rows = 1;
    }
  };
  fold_rows();
  fold_planes();
  fold_rows();
  return block;
}

std::size_t copied_bytes(std::span<const Copy> copies) {
  std::size_t bytes = 0;
  for (const Copy& copy : copies) bytes += copy.block.bytes();
  return bytes;
}

Pitches Dense::pitches() const {
  const std::size_t row = box.extent(2) * cell_bytes;
  return {row, box.extent(1) * row};
}

std::size_t Dense::offset(const Index3& cell) const {
  const Pitches pitch = pitches();
  return (cell[0] - box.lo[0]) * pitch.plane + (cell[1] - box.lo[1]) * pitch.row +
         (cell[2] - box.lo[2]) * cell_bytes;
}

Block block_of(const Box3& box, const Dense& near, const Dense& far) {
  return Block{box.extent(2) * near.cell_bytes, static_cast<std::size_t>(box.extent(1)),
               static_cast<std::size_t>(box.extent(0)), near.pitches(), far.pitches()}
      .merged();
}

void copy_block(const Block& block, std::byte* near, std::byte* far, Toward toward) {
  for_each_row(block, [&](std::size_t near_offset, std::size_t far_offset) {
    if (toward == Toward::near) {
      std::memcpy(near + near_offset, far + far_offset, block.width);
    } else {
      std::memcpy(far + far_offset, near + near_offset, block.width);
    }
  });
}

void copy_cells(const Box3& box, const Dense& from_layout, std::byte* from, const Dense& to_layout,
                std::byte* to) {
  copy_block(block_of(box, to_layout, from_layout), to + to_layout.offset(box.lo),
             from + from_layout.offset(box.lo), Toward::near);
}

namespace {

class PageSplitter {
 public:
  using Use = std::function<void(const Block&, std::size_t, std::size_t)>;
  PageSplitter(std::size_t page_bytes, const Use& use) : page_bytes_(page_bytes), use_(&use) {}

  /// Takes as many whole planes as fit the page; a plane that straddles its end goes by rows, and
  /// such a row by bytes.
  // NOLINTNEXTLINE(misc-no-recursion): three levels deep.
  void split(const Block& block, std::size_t near, std::size_t far) const {
    if (block.planes == 1 && block.rows == 1) return split_row(block.width, near, far);
    const bool by_planes = block.planes > 1;
    std::size_t Block::* const units = by_planes ? &Block::planes : &Block::rows;
    std::size_t Pitches::* const pitch = by_planes ? &Pitches::plane : &Pitches::row;
    Block one = block;
    one.*units = 1;
    for (std::size_t left = block.*units; left > 0;) {
      Block part = one;
      if (one.far_span() > room(far)) {
        split(one, near, far);
      } else {
        part.*units = std::min(left, (room(far) - one.far_span()) / (block.far.*pitch) + 1);
        (*use_)(part, near, far);
      }
      left -= part.*units;
      near += part.*units * (block.near.*pitch);
      far += part.*units * (block.far.*pitch);
    }
  }

 private:
  [[nodiscard]] std::size_t room(std::size_t far) const { return page_bytes_ - far % page_bytes_; }

  void split_row(std::size_t width, std::size_t near, std::size_t far) const {
    for (std::size_t done = 0; done < width;) {
      const std::size_t bytes = std::min(width - done, room(far + done));
      (*use_)(Block{.width = bytes}, near + done, far + done);
      done += bytes;
    }
  }

  std::size_t page_bytes_;
  const Use* use_;
};

}  // namespace

void split_at_pages(const Block& block, std::size_t far_offset, std::size_t page_bytes,
                    const std::function<void(const Block&, std::size_t, std::size_t)>& use) {
  if (block.bytes() > 0) PageSplitter(page_bytes, use).split(block, 0, far_offset);
}

}  // namespace spillway::detail
