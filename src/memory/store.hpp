#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/strided.hpp"
#include "memory/host_pool.hpp"
#include "memory/scratch.hpp"

namespace spillway::detail {

/// A range of bytes in pages, each in host memory while there is any and else in the scratch file.
/// Pages are taken as they are written and may be given back as they are read, so an array that
/// replaces another needs hardly more room than one of them.
class Store {
 public:
  /// Throws BudgetError if so many bytes could not fit even with everything else gone.
  Store(HostPool& host, Scratch& scratch, std::size_t bytes, bool may_spill);
  ~Store();
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;

  [[nodiscard]] std::size_t size() const { return bytes_; }
  [[nodiscard]] std::size_t page_bytes() const { return host_->page_bytes(); }

  /// Takes the pages that hold any of these bytes.
  void reserve(std::size_t begin, std::size_t end);

  /// Gives back the pages that hold only these bytes.
  void release(std::size_t begin, std::size_t end);

  /// Where a reserved byte is: in `memory`, or if that is null at `on_disk` in the scratch file.
  struct Spot {
    std::byte* memory = nullptr;
    std::uint64_t on_disk = 0;
  };
  [[nodiscard]] Spot find(std::size_t offset) const;

  // Copies by the calling thread, which may be any. The far side is the store, from `offset`.
  // A read of the scratch file goes through `spare_page`, or through the heap if that is null.
  void read(const Block& block, std::size_t offset, std::byte* to, std::byte* spare_page) const;
  void write(const Block& block, std::size_t offset, std::byte* from) const;

 private:
  static constexpr std::uint64_t nowhere = UINT64_MAX;

  HostPool* host_;
  Scratch* scratch_;
  std::size_t bytes_;
  bool may_spill_;
  std::vector<Spot> pages_;
};

}  // namespace spillway::detail
