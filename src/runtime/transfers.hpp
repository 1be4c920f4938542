#pragma once

// Describes to a lane the copy of a box between the device and each kind of home.

#include <span>

#include "runtime/lanes.hpp"
#include "runtime/record.hpp"

namespace spillway::detail {

/// A box of an array, and where it is on the device.
struct OnDevice {
  Box3 box;
  std::byte* first = nullptr;  ///< The cell `box.lo`.
  Dense layout;                ///< Only its strides count.

  [[nodiscard]] std::byte* at(const Index3& cell) const {
    return first + (layout.offset(cell) - layout.offset(box.lo));
  }
};

/// The cells `box` of a version that is in a device buffer.
[[nodiscard]] OnDevice in_buffer(const Version& version, const Box3& box);

/// `store` holds `layout` from byte `base` on. A download must be contiguous there, and takes the
/// pages that it needs.
void transfer(Lane& lane, const OnDevice& cells, Store& store, const Dense& layout,
              std::size_t base = 0);

/// Passes the cells through staging pages. `io(part, page)` gets each part in C order, on any
/// thread.
void stage(Lane& lane, const OnDevice& cells,
           const std::function<void(const Box3&, std::byte*)>& io, std::string_view access = {});

void upload(Lane& lane, const OnDevice& cells, const OnDevice& from);
void upload(Lane& lane, const OnDevice& cells, const Source& source);
void download(Lane& lane, const OnDevice& cells, const Sink& sink, const Index3& extent);

/// For tables and accumulators. `host` must outlive the transfer.
void transfer(Lane& lane, std::byte* device, std::span<std::byte> host);

}  // namespace spillway::detail
