#pragma once

#include <optional>

#include "runtime/transfers.hpp"
#include "spillway/local.hpp"

namespace spillway::detail {

/// Where a rank's cells are outside a pass: in a version's home, or in the program's own memory.
class Holder {
 public:
  Holder(Resources& resources, const Version& version);

  /// Throws UsageError if the memory is of a GPU that this rank does not run on.
  Holder(Resources& resources, const LocalCells& cells, std::size_t cell_bytes);

  [[nodiscard]] bool on_device() const { return on_device_; }

  // Between the cells of `part`, which fit one page, and that page in C order. These wait. Unless
  // the cells are on the device, any thread may call them.
  void read(const Box3& part, std::byte* page) const;
  void write(const Box3& part, std::byte* page) const;

  /// Copies `box` by the shortest way, and waits.
  void copy_to(const Holder& to, const Box3& box) const;

 private:
  [[nodiscard]] OnDevice cells(const Box3& box) const;
  void move_page(const Box3& part, std::byte* page, Toward toward) const;
  void read_into(const Box3& part, const Dense& layout, std::byte* first) const;
  void write_from(const Box3& part, const Dense& layout, std::byte* first) const;

  Resources* resources_;
  const Version* version_ = nullptr;
  std::byte* memory_ = nullptr;  ///< The cell `layout_.box.lo`, if the cells are in one piece.
  Dense layout_;
  bool on_device_ = false;
};

}  // namespace spillway::detail
