#include "io/hdf5_cells.hpp"

#include <algorithm>
#include <cstring>

#include "base/box.hpp"
#include "base/strided.hpp"

namespace spillway::detail::hdf5 {
namespace {

/// A box of a dataset with any number of axes.
struct Slab {
  std::vector<hsize_t> start;
  std::vector<hsize_t> count;
};

Slab slab_of(const Box3& box, const AxisRange& axes, const std::vector<std::int64_t>& shape) {
  Slab slab{{axes.index.begin(), axes.index.end()}, {shape.begin(), shape.end()}};
  slab.start.resize(shape.size());
  std::fill_n(slab.count.begin(), axes.first(), 1);
  for (int axis = 0; axis < axes.count; ++axis) {
    slab.start[axes.first() + axis] = box.lo[axis];
    slab.count[axes.first() + axis] = box.extent(axis);
  }
  return slab;
}

std::size_t stored_chunk_bytes(const CellReader& reader) {
  return array_bytes(reader.chunk, reader.number_bytes).value_or(max_array_bytes);
}

/// The cells of the chunk that starts at `corner`, somewhere in `work`. Null if the chunk has never
/// been written, or if only HDF5 can tell what is the matter with it.
std::byte* unfiltered(const CellReader& reader, const std::vector<hsize_t>& corner,
                      std::byte* work) {
  const std::size_t room = reader.work_bytes() / 2;
  hsize_t size = 0;
  std::uint32_t skipped = 0;
  {
    const Calls calls("cannot read " + reader.label);
    const hid_t dataset = reader.dataset.get();
    if (H5Dget_chunk_storage_size(dataset, corner.data(), &size) < 0 || size == 0 || size > room) {
      return nullptr;
    }
#if H5_VERSION_GE(2, 0, 0)
    std::size_t space = room;
    if (H5Dread_chunk2(dataset, H5P_DEFAULT, corner.data(), &skipped, work, &space) < 0) {
      return nullptr;
    }
#else
    if (H5Dread_chunk(dataset, H5P_DEFAULT, corner.data(), &skipped, work) < 0) return nullptr;
#endif
  }
  return reader.filters.undo({work, size}, skipped, work + room, stored_chunk_bytes(reader),
                             reader.label);
}

}  // namespace

void CellReader::read_box(const Box3& box, const AxisRange& axes, std::byte* to) const {
  const Calls calls("cannot read " + label);
  const auto [start, count] = slab_of(box, axes, shape);
  // HDF5 leaves the memory as it is for cells that have neither been written nor a fill value.
  std::memset(to, 0, array_bytes({count.begin(), count.end()}, number_bytes).value_or(0));
  const Id in_file = calls.own(H5Dget_space(dataset.get()));
  const Id in_memory =
      calls.own(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr));
  calls.check(H5Sselect_hyperslab(in_file.get(), H5S_SELECT_SET, start.data(), nullptr,
                                  count.data(), nullptr));
  calls.check(
      H5Dread(dataset.get(), memory_type.get(), in_memory.get(), in_file.get(), H5P_DEFAULT, to));
}

std::size_t CellReader::work_bytes() const {
  return 2 * Filters::room_for(stored_chunk_bytes(*this));
}

/// A stored chunk may hold other parts of the dataset too, and only some of a cell's numbers.
void CellReader::read_chunk(const Box3& box, const AxisRange& axes, std::byte* to,
                            std::byte* work) const {
  const bool has_numbers = std::ssize(shape) > axes.first() + axes.count;
  const std::int64_t numbers = has_numbers ? shape.back() : 1;
  const std::int64_t stored_numbers = has_numbers ? chunk.back() : 1;
  const Dense wanted{box, numbers * number_bytes};
  Dense stored{box, stored_numbers * number_bytes};
  for (int axis = 0; axis < axes.count; ++axis) {
    stored.box.hi[axis] = box.lo[axis] + chunk[axes.first() + axis];
  }
  std::vector<hsize_t> corner = slab_of(box, axes, shape).start;
  std::int64_t parts_before = 0;
  for (int axis = 0; axis < axes.first(); ++axis) {
    parts_before = parts_before * chunk[axis] + axes.index[axis] % chunk[axis];
    corner[axis] -= corner[axis] % chunk[axis];
  }
  for (std::int64_t first = 0; first < numbers; first += stored_numbers) {
    if (has_numbers) corner.back() = first;
    std::byte* from = unfiltered(*this, corner, work);
    if (from == nullptr) return read_box(box, axes, to);
    from += parts_before * stored.bytes();
    if (numbers == stored_numbers) return copy_cells(box, stored, from, wanted, to);
    const Block plane{std::min(stored_numbers, numbers - first) * number_bytes,
                      static_cast<std::size_t>(box.extent(2)),
                      static_cast<std::size_t>(box.extent(1)),
                      {wanted.cell_bytes, wanted.pitches().row},
                      {stored.cell_bytes, stored.pitches().row}};
    for (std::int64_t i = 0; i < box.extent(0); ++i) {
      copy_block(plane, to + i * wanted.pitches().plane + first * number_bytes,
                 from + i * stored.pitches().plane, Toward::near);
    }
  }
}

}  // namespace spillway::detail::hdf5
