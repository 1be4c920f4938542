#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/strided.hpp"
#include "memory/lane.hpp"

namespace spillway::detail {

/// A range of bytes in pages. A chosen number of them, evenly spread, are resident on the device.
/// The others are in host memory while there is any, and else in the scratch file.
/// Pages are taken as they are written and may be given back as they are read, so an array that
/// replaces another needs hardly more room than one of them.
class Store {
 public:
  /// Up to `resident_bytes` go to the device, as far as its pool has pages.
  /// Throws BudgetError if the rest could not fit even with everything else gone.
  Store(Tiers& tiers, std::size_t bytes, bool may_spill, std::size_t resident_bytes = 0);
  ~Store();
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;

  [[nodiscard]] std::size_t size() const { return bytes_; }
  [[nodiscard]] std::size_t page_bytes() const { return tiers_->host.page_bytes(); }

  /// Of the pages that it has on the device.
  [[nodiscard]] std::size_t device_bytes() const { return device_pages_ * page_bytes(); }

  /// True if it has a page in the scratch file.
  [[nodiscard]] bool spilled() const;

  /// Takes the pages that hold any of these bytes.
  void reserve(std::size_t begin, std::size_t end);

  /// Gives back the pages that hold only these bytes, from the last down to one that is gone.
  void release(std::size_t begin, std::size_t end);

  /// Moves pages off the device until at most `resident_bytes` are left, or else onto it as far as
  /// its pool allows. The device must be idle. Throws BudgetError, and is then as it was.
  void settle(std::size_t resident_bytes);

  /// Where a reserved byte is: in `memory`, or if that is null at `on_disk` in the scratch file.
  struct Spot {
    std::byte* memory = nullptr;
    std::uint64_t on_disk = UINT64_MAX;
    bool on_device = false;

    [[nodiscard]] bool taken() const { return memory != nullptr || on_disk != UINT64_MAX; }
  };
  [[nodiscard]] Spot find(std::size_t offset) const;

  // In the next three, the far side of `block` is the store, from `offset`.

  /// Adds a copy to or from the device. A download takes the pages that it writes.
  void transfer(Lane& lane, const Block& block, std::size_t offset, std::byte* near);

  // Copies by the calling thread, which may be any.
  // A read of the scratch file goes through `spare_page`, or through the heap if that is null.
  void read(const Block& block, std::size_t offset, std::byte* to, std::byte* spare_page) const;
  void write(const Block& block, std::size_t offset, std::byte* from) const;

 private:
  /// The pages with the least of these are the resident ones.
  [[nodiscard]] std::uint32_t turn_of(std::size_t page) const;
  [[nodiscard]] std::uint64_t turns_for(std::size_t resident_bytes) const;
  bool take_on_device(std::size_t page);
  void give_back(Spot& page);
  void copy_now(const Block& part, std::byte* near, const Spot& spot, Toward toward) const;

  Tiers* tiers_;
  std::size_t bytes_;
  bool may_spill_;
  std::uint32_t phase_;
  std::vector<Spot> pages_;
  std::uint64_t resident_turns_ = 0;
  std::size_t device_pages_ = 0;
};

}  // namespace spillway::detail
