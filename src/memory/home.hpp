#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "io/source.hpp"
#include "memory/chunk_cache.hpp"
#include "memory/lane.hpp"
#include "memory/store.hpp"

namespace spillway::detail {

/// Where a rank's cells of one array are, and how to copy a box of them to or from there.
/// No other class knows which tier holds a cell. A default Home is nowhere, and reads as zeros.
///
/// A Home keeps its buffer, store or file alive. It must stay where it is, unchanged, until the
/// lanes that it has added transfers to have finished them.
class Home {
 public:
  Home() = default;

  /// In a device buffer that stores `layout`.
  Home(std::shared_ptr<DeviceBuffer> buffer, const Dense& layout);

  /// In a store that holds `layout` from its byte `base` on.
  Home(std::shared_ptr<Store> store, const Dense& layout, std::size_t base = 0);

  /// In a store of its own, which has no pages yet. Up to `resident_bytes` of them will be on the
  /// device. Throws BudgetError if they could never fit.
  Home(Tiers& tiers, const Dense& layout, bool may_spill, std::size_t resident_bytes = 0);

  /// In a file, or behind the program's reader. Any cell of the array can be read, and none
  /// written.
  explicit Home(Source source);

  /// In memory that somebody else owns, which stores `layout` from `first` on.
  Home(std::byte* first, const Dense& layout, bool on_device);

  /// True if all its cells are in one piece of device memory.
  [[nodiscard]] bool on_device() const { return on_device_; }
  [[nodiscard]] bool in_file() const { return source_ != nullptr; }

  /// True if it is a store, with no page in the scratch file.
  [[nodiscard]] bool in_pages() const { return store_ && !source_ && !store_->spilled(); }

  /// What it has in a store once it is written.
  [[nodiscard]] std::size_t stored_bytes() const { return store_ ? layout_.bytes() : 0; }

  /// What its buffer or its resident pages take of the device.
  [[nodiscard]] std::size_t device_bytes() const;

  /// Moves pages of its store to or from the device, as `Store::settle` does.
  void settle(std::size_t resident_bytes) const { store_->settle(resident_bytes); }

  /// For a home in a file: uploads take the cells that the store of `copy` has from there.
  /// A copy that is nowhere ends that.
  void keep_copy(Home copy);

  /// Null unless it is in a file that is read in chunks.
  [[nodiscard]] std::shared_ptr<const Chunks> chunks() const {
    return source_ ? source_->chunks() : nullptr;
  }

  /// For a home with `chunks`: its reads go through the returned cache for as long as that lives.
  /// Without one, a read decodes every chunk that it meets. If it has a cache, it returns that.
  [[nodiscard]] std::shared_ptr<ChunkCache> cache_chunks(Tiers& tiers, ChunkBuffers& buffers) const;

  // These two tell its cache, if it has one, of the reads to come.

  void expect_upload(const Box3& box) const;
  /// `box` is read once for `keep_copy`, and the expected uploads take its cells from there.
  void expect_copy(const Box3& box) const;

  /// Its device buffer, if that stores exactly `box`, so that a pass can work on it in place.
  [[nodiscard]] std::shared_ptr<DeviceBuffer> buffer_storing(const Box3& box) const;

  /// The box that its device buffer stores, if it has one.
  [[nodiscard]] std::optional<Box3> buffer_box() const {
    return buffer_ ? std::optional(layout_.box) : std::nullopt;
  }

  /// True while a pass holds its device buffer too.
  [[nodiscard]] bool lent() const;

  /// Where the cells `box` are. It must be `on_device`.
  [[nodiscard]] OnDevice cells(const Box3& box) const;

  // These two add transfers to a lane and return at once. A download takes the pages that it needs.
  void upload(Lane& up, const OnDevice& to) const;
  void download(Lane& down, const OnDevice& from) const;

  /// Takes the pages for the cells `box`, which `write` needs. Throws BudgetError.
  void reserve(const Box3& box) const;

  /// Gives back the pages that hold nothing but the planes from `begin` up to `end` of `axis`.
  /// A later call may have a larger `end`.
  void release_planes(std::int64_t begin, std::int64_t end, int axis) const;

  // The next three copy on the calling thread, which may be any, and not if it is `on_device`.
  // Reading the scratch file needs a `spare_page`; if there is none, it is taken from the heap.

  /// Stores the cells of `part` at `to`, in C order.
  void read(const Dense& part, std::byte* to, std::byte* spare_page = nullptr) const;
  void write(const Dense& part, std::byte* from) const;

  /// `page` has room for `part`, or is taken from the heap too. It is seldom needed in memory.
  void copy_to(const Home& to, const Dense& part, std::byte* page = nullptr,
               std::byte* spare_page = nullptr) const;

  /// Throws FileError if it is in a file that has been written to since it was opened.
  void check_unchanged() const;

 private:
  [[nodiscard]] std::size_t offset(const Index3& cell) const {
    return base_ + layout_.offset(cell);
  }
  void write(const Box3& box, const Dense& layout, std::byte* first) const;
  /// The cell `box.lo`, if all of `box` lies in one piece of host memory; else null.
  [[nodiscard]] std::byte* on_host(const Box3& box) const;
  void transfer_pages(Lane& lane, const OnDevice& cells, const Box3& box) const;

  Dense layout_{};
  std::byte* memory_ = nullptr;  ///< Set if the cells are in one piece.
  bool on_device_ = false;
  std::shared_ptr<DeviceBuffer> buffer_;
  std::shared_ptr<Store> store_;
  std::size_t base_ = 0;
  std::unique_ptr<Source> source_;
  mutable std::weak_ptr<ChunkCache> cache_;
};

}  // namespace spillway::detail
