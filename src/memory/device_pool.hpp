#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <span>
#include <unordered_map>
#include <vector>

#include "base/slot_size.hpp"
#include "device/device.hpp"

namespace spillway::detail {

struct DeviceBuffer {
  DeviceMemory memory;
  SlotSize size;
};

/// The device's memory, within a budget: buffers, and pages for stores. Those that nobody holds are
/// kept for reuse, since allocating waits for the whole GPU. Let go of one only when the device is
/// done with it.
class DevicePool {
 public:
  DevicePool(Device& device, std::uint64_t budget, std::size_t page_bytes)
      : device_(&device), budget_(budget), page_bytes_(page_bytes) {}

  [[nodiscard]] std::uint64_t budget() const { return budget_; }
  [[nodiscard]] std::uint64_t peak() const { return peak_; }

  /// How much more can be taken.
  [[nodiscard]] std::uint64_t room() const;

  /// One buffer for each size; null for a size of zero. Throws BudgetError.
  [[nodiscard]] std::vector<std::shared_ptr<DeviceBuffer>> take(std::span<const SlotSize> sizes);

  /// A page, or null if it would leave less room than `keep_free` has asked for.
  [[nodiscard]] std::byte* take_page();
  void give_back(std::byte* page) { spare_pages_.push_back(page); }
  void keep_free(std::uint64_t bytes) { kept_free_ = bytes; }

 private:
  /// Frees spares as far as it must. Null if that is not enough.
  DeviceMemory allocate(const SlotSize& size);
  std::shared_ptr<DeviceBuffer> add_buffer(const SlotSize& size);
  /// Frees large spares, such as those of a program's start. A size that comes back is then kept.
  void drop_one_offs();
  bool drop_one();
  bool drop_page();

  Device* device_;
  std::uint64_t budget_;
  std::size_t page_bytes_;
  std::uint64_t kept_free_ = 0;
  std::uint64_t allocated_ = 0;
  std::uint64_t peak_ = 0;
  std::set<std::size_t> dropped_sizes_;
  std::vector<std::shared_ptr<DeviceBuffer>> buffers_;  ///< Least recently taken first.
  std::unordered_map<std::byte*, DeviceMemory> pages_;
  std::vector<std::byte*> spare_pages_;
};

}  // namespace spillway::detail
