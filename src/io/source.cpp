#include "io/source.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "base/box.hpp"

namespace spillway::detail {
namespace {

constexpr std::uint64_t largest_chunk = 256 * MiB;

/// The cells of the part `array.axes`, in the order that the file has them, as an array of
/// `extent`. In Fortran order the leading axes are the fastest, so the cells of the parts
/// alternate.
Source stored_part(ArrayFile& array, const Index3& extent, const Conversion& conversion) {
  const AxisRange& axes = array.axes;
  std::uint64_t parts = 1;
  std::uint64_t parts_before = 0;
  for (int i = 0; i < axes.first(); ++i) {
    const int axis = array.fortran_order ? i : axes.first() - 1 - i;
    parts_before += parts * axes.index[axis];
    parts *= array.info.shape[axis];
  }
  const std::uint64_t cells = parts_before * (array.fortran_order ? 1 : Box3{{}, extent}.volume());
  return {std::move(array.file),
          array.offset + cells * conversion.from_bytes(),
          UINT64_MAX,
          extent,
          conversion,
          array.fortran_order ? parts : 1};
}

Index3 reversed(Index3 index, int axes) {
  std::swap(index[0], index[axes == 3 ? 2 : 1]);
  return index;
}

/// `from` holds the cells of a box with these `extents` in Fortran order.
template <std::size_t Known>
void transpose(const std::byte* from, std::byte* to, const Index3& extents, int axes,
               std::size_t cell_bytes) {
  constexpr std::int64_t strip = 32;  // Rows that are written together stay in cache.
  const std::size_t size = Known > 0 ? Known : cell_bytes;
  const std::int64_t first = extents[0];
  const std::int64_t middle = axes == 3 ? extents[1] : 1;
  const std::int64_t last = extents[axes - 1];
  for (std::int64_t j = 0; j < middle; ++j) {
    for (std::int64_t top = 0; top < first; top += strip) {
      for (std::int64_t k = 0; k < last; ++k) {
        for (std::int64_t i = top; i < std::min(top + strip, first); ++i) {
          std::memcpy(to + ((i * middle + j) * last + k) * size,
                      from + ((k * middle + j) * first + i) * size, size);
        }
      }
    }
  }
}

/// Goes by blocks that are long both along the file's rows and along the array's.
void import_fortran(ArrayFile array, const Conversion& conversion, const Dense& share,
                    const PutCells& put, ThreadPool& threads,
                    const std::function<bool()>& give_up) {
  const int axes = array.axes.count == 3 ? 3 : 2;  // One axis has no order.
  const Source source =
      stored_part(array, reversed(array.on_axes(array.info.shape), axes), conversion);

  const std::size_t block_bytes = std::min<std::size_t>(8 * MiB, 128 * MiB / threads.size());
  const auto cells =
      static_cast<std::int64_t>(std::max<std::size_t>(block_bytes / share.cell_bytes, 1));
  const auto within = [&](int axis, std::int64_t most) {
    return std::clamp<std::int64_t>(most, 1, share.box.extent(axis));
  };
  Index3 block{within(0, std::llround(std::sqrt(cells))), 1, 1};
  block[axes - 1] = within(axes - 1, cells / block[0]);
  block[0] = within(0, cells / block[axes - 1]);
  if (axes == 3) block[1] = within(1, cells / (block[0] * block[2]));

  const std::vector<Box3> boxes = split(share.box, block);
  const auto import_box = [&](const Box3& box) {
    std::vector<std::byte> stored(box.volume() * share.cell_bytes);
    std::vector<std::byte> turned(stored.size());
    source.read({reversed(box.lo, axes), reversed(box.hi, axes)}, stored.data());
    auto* turn = share.cell_bytes == 4 ? &transpose<4> : &transpose<0>;
    if (share.cell_bytes == 8) turn = &transpose<8>;
    turn(stored.data(), turned.data(), extents(box), axes, share.cell_bytes);
    put({box, share.cell_bytes}, turned.data());
  };
  const std::int64_t round = std::int64_t{4} * threads.size();
  for (std::int64_t first = 0; first < std::ssize(boxes) && !give_up(); first += round) {
    parallel_for(threads, std::min(round, std::ssize(boxes) - first),
                 [&](std::int64_t i) { import_box(boxes[first + i]); });
  }
  source.check_unchanged();
}

/// Goes by whole chunks, each of which is then unpacked once, outside the budgets.
void import_chunked(const ArrayFile& array, const Conversion& conversion, const Dense& share,
                    const PutCells& put, const std::function<bool()>& give_up) {
  Index3 block = array.chunk.empty() ? Index3{1, 1, 1} : array.on_axes(array.chunk);
  if (const auto bytes = Dense{{{}, block}, share.cell_bytes}.bytes(); bytes > largest_chunk) {
    throw FileError(array.file.label() + " has chunks of " + format_bytes(bytes) +
                    " once read, past the limit of 256 MiB.\nRewrite it with h5repack -l CONTI.");
  }
  // HDF5 keeps some 6 KB for each chunk that one read touches.
  constexpr std::uint64_t most_chunks = 1024;
  const std::uint64_t numbers_in_a_cell = conversion.from_bytes() / array.info.element.size;
  const std::uint64_t most_cells =
      std::min(64 * MiB / share.cell_bytes, std::min<std::uint64_t>(array.smallest_chunk, GiB) *
                                                most_chunks / numbers_in_a_cell);
  for (int axis = 2; axis >= 0; --axis) {
    const auto room = static_cast<std::int64_t>(most_cells) / Box3{{}, block}.volume();
    block[axis] *= std::clamp<std::int64_t>(room, 1, divide_up(share.box.hi[axis], block[axis]));
  }
  std::vector<std::byte> cells;
  for (const Box3& box : split(share.box, block)) {
    if (give_up()) return;
    cells.resize(box.volume() * share.cell_bytes);
    array.read_box(box, array.axes, cells.data());
    conversion.apply(cells.data(), box.volume());
    put({box, share.cell_bytes}, cells.data());
  }
}

}  // namespace

Source::Source(File file, std::uint64_t offset, std::uint64_t bytes, const Index3& extent,
               const Conversion& conversion, std::uint64_t step)
    : file_(std::move(file)),
      opened_(file_.status()),
      offset_(offset),
      bytes_(bytes),
      step_(step),
      layout_{{{}, extent}, conversion.from_bytes()},
      conversion_(conversion) {}

Source::Source(Chunks chunks, File file)
    : file_(std::move(file)), chunks_(std::make_shared<Chunks>(std::move(chunks))) {
  if (file_) opened_ = file_.status();
}

/// Reads across the gaps between cells, unless they are long.
void Source::read_spaced(std::uint64_t first, std::size_t cells, std::byte* to) const {
  const std::size_t size = layout_.cell_bytes;
  const std::size_t pitch = step_ * size;
  const std::size_t most = pitch > 16 * KiB ? 1 : 256 * KiB / pitch;
  std::vector<std::byte> stretch;
  for (std::size_t done = 0; done < cells; done += most) {
    const Block block{size, std::min(most, cells - done), 1, {size}, {pitch}};
    stretch.resize(block.far_span());
    file_.read(offset_ + (first + done) * pitch, stretch.data(), stretch.size());
    copy_block(block, to + done * size, stretch.data(), Toward::near);
  }
}

void Source::read(const Box3& box, std::byte* to) const {
  if (reader_) return reader_(box, to);
  if (chunks_) {
    const std::size_t size = chunks_->cell_bytes;
    const ChunkOnHeap buffer(chunks_->buffer_bytes());
    for (std::int64_t i = 0; i < chunks_->count_in(box); ++i) {
      const Box3 chunk = chunks_->chunk_in(box, i);
      chunks_->codec(chunk, buffer.get());
      copy_cells(intersect(chunk, box), {chunk, size}, buffer.get(), {box, size}, to);
    }
    return;
  }
  const Block block = block_of(box, {box, layout_.cell_bytes}, layout_);
  const std::uint64_t start = layout_.offset(box.lo);
  for_each_row(block, [&](std::size_t near, std::size_t far) {
    const std::size_t size = layout_.cell_bytes;
    if (step_ > 1) return read_spaced((start + far) / size, block.width / size, to + near);
    const std::size_t present = std::min(block.width, bytes_ - std::min(bytes_, start + far));
    file_.read(offset_ + start + far, to + near, present);
    std::memset(to + near + present, 0, block.width - present);
  });
  conversion_.apply(to, box.volume());
}

void Source::check_unchanged() const {
  if (!file_) return;
  const struct stat now = file_.status();
  if (now.st_size != opened_.st_size || now.st_mtim.tv_sec != opened_.st_mtim.tv_sec ||
      now.st_mtim.tv_nsec != opened_.st_mtim.tv_nsec) {
    throw FileError(file_.label() + " was changed while it was being read");
  }
}

std::optional<Source> source_of(ArrayFile& array, const Conversion& conversion,
                                std::uint64_t host_bytes, bool may_spill) {
  const Index3 extent = array.on_axes(array.info.shape);
  if (!array.read_box) {
    const int long_axes =
        (extent[0] > 1 ? 1 : 0) + (extent[1] > 1 ? 1 : 0) + (extent[2] > 1 ? 1 : 0);
    if (array.fortran_order && long_axes > 1) return std::nullopt;
    return stored_part(array, extent, conversion);
  }
  if (!array.read_chunk) return std::nullopt;
  Chunks chunks(extent, array.on_axes(array.chunk), conversion.to_bytes());
  chunks.work_bytes = array.work_bytes;
  chunks.may_spill = may_spill;
  if (chunks.chunk_bytes() > largest_chunk || least_budget_for(chunks) > host_bytes) {
    return std::nullopt;
  }
  chunks.codec = [read = array.read_chunk, axes = array.axes, conversion,
                  work = chunks.chunk_bytes()](const Box3& chunk, std::byte* cells) {
    read(chunk, axes, cells, cells + work);
    conversion.apply(cells, chunk.volume());
  };
  return Source(std::move(chunks), std::move(array.file));
}

void import_share(ArrayFile array, const Conversion& conversion, const Dense& share,
                  const PutCells& put, ThreadPool& threads, const std::function<bool()>& give_up) {
  if (share.box.empty()) return;
  if (array.read_box) return import_chunked(array, conversion, share, put, give_up);
  import_fortran(std::move(array), conversion, share, put, threads, give_up);
}

}  // namespace spillway::detail
