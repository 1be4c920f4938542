#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <span>
#include <vector>

#include "base/slot_size.hpp"
#include "device/device.hpp"

namespace spillway::detail {

struct DeviceBuffer {
  DeviceMemory memory;
  SlotSize size;
};

/// The device's memory, within a budget. Buffers that nobody holds are kept for reuse, since
/// allocating waits for the whole GPU. Let go of a buffer only when the device is done with it.
class DevicePool {
 public:
  DevicePool(Device& device, std::uint64_t budget) : device_(&device), budget_(budget) {}

  [[nodiscard]] std::uint64_t budget() const { return budget_; }
  [[nodiscard]] std::uint64_t peak() const { return peak_; }

  /// How much more can be taken.
  [[nodiscard]] std::uint64_t room() const;

  /// One buffer for each size; null for a size of zero. Throws BudgetError.
  [[nodiscard]] std::vector<std::shared_ptr<DeviceBuffer>> take(std::span<const SlotSize> sizes);

 private:
  std::shared_ptr<DeviceBuffer> allocate(const SlotSize& size);
  /// Frees large spares, such as those of a program's start. A size that comes back is then kept.
  void drop_one_offs();
  bool drop_one();

  Device* device_;
  std::uint64_t budget_;
  std::uint64_t allocated_ = 0;
  std::uint64_t peak_ = 0;
  std::set<std::size_t> dropped_sizes_;
  std::vector<std::shared_ptr<DeviceBuffer>> buffers_;  ///< Least recently taken first.
};

}  // namespace spillway::detail
