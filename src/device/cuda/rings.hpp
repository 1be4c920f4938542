#pragma once

#include <cuda.h>

#include <cstddef>

#include "device/device.hpp"

namespace spillway::detail {

/// Maps one allocation twice in a row, with CUDA's virtual memory management. The driver's
/// functions are looked up at run time, so that programs also start where there is no driver.
class RingMapper {
 public:
  /// Throws DeviceError if the GPU cannot do it.
  explicit RingMapper(int ordinal);

  [[nodiscard]] std::size_t granularity() const { return granularity_; }

  /// Null if there is no room. The mapper must outlive the ring.
  [[nodiscard]] DeviceMemory allocate(std::size_t bytes) const;

 private:
  CUmemAllocationProp properties_{};
  std::size_t granularity_ = 0;
  decltype(&cuMemCreate) create_;
  decltype(&cuMemRelease) release_;
  decltype(&cuMemAddressReserve) reserve_;
  decltype(&cuMemAddressFree) unreserve_;
  decltype(&cuMemMap) map_;
  decltype(&cuMemUnmap) unmap_;
  decltype(&cuMemSetAccess) set_access_;
};

}  // namespace spillway::detail
