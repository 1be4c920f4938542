#include "memory/store.hpp"

#include <memory>
#include <new>

#include "base/box.hpp"
#include "base/text.hpp"

namespace spillway::detail {
namespace {

BudgetError kept_out_of_scratch(const HostPool& host) {
  return BudgetError{
      fmt::format("an array that may not go to scratch files does not fit the {} of host memory "
                  "that arrays may take.\nRaise --host-memory or run on more ranks.",
                  format_bytes(host.capacity()))};
}

}  // namespace

Store::Store(HostPool& host, Scratch& scratch, std::size_t bytes, bool may_spill)
    : host_(&host), scratch_(&scratch), bytes_(bytes), may_spill_(may_spill) {
  if (bytes > host.capacity()) {
    if (!may_spill) throw kept_out_of_scratch(host);
    if (!scratch.folder().empty() && bytes > host.capacity() + scratch.capacity()) {
      throw BudgetError(
          fmt::format("no space left for this rank's {} of an array: there is {} of host memory "
                      "and {} of scratch space in {}.\nName a larger disk with --scratch, raise "
                      "--host-memory or run on more ranks.",
                      format_bytes(bytes), format_bytes(host.capacity()),
                      format_bytes(scratch.capacity()), in_quotes(scratch.folder())));
    }
  }
  pages_.assign(divide_up(bytes, page_bytes()), {nullptr, nowhere});
}

Store::~Store() { release(0, bytes_); }

void Store::reserve(std::size_t begin, std::size_t end) {
  for (std::size_t i = begin / page_bytes(); i * page_bytes() < end; ++i) {
    Spot& page = pages_[i];
    if (page.memory != nullptr || page.on_disk != nowhere) continue;
    page.memory = host_->take();
    if (page.memory != nullptr) continue;
    if (!may_spill_) throw kept_out_of_scratch(*host_);
    page.on_disk = scratch_->take();
  }
}

void Store::release(std::size_t begin, std::size_t end) {
  const std::size_t last = end >= bytes_ ? pages_.size() : end / page_bytes();
  for (std::size_t i = divide_up(begin, page_bytes()); i < last; ++i) {
    if (pages_[i].memory != nullptr) host_->give_back(pages_[i].memory);
    if (pages_[i].on_disk != nowhere) scratch_->give_back(pages_[i].on_disk);
    pages_[i] = {nullptr, nowhere};
  }
}

Store::Spot Store::find(std::size_t offset) const {
  const Spot& page = pages_[offset / page_bytes()];
  if (page.memory != nullptr) return {page.memory + offset % page_bytes(), 0};
  if (page.on_disk == nowhere) throw Error("internal error: a page is used that is not reserved");
  return {nullptr, page.on_disk + offset % page_bytes()};
}

void Store::read(const Block& block, std::size_t offset, std::byte* to,
                 std::byte* spare_page) const {
  constexpr std::align_val_t sector{4096};
  const auto give_back = [](std::byte* page) { ::operator delete(page, sector); };
  std::unique_ptr<std::byte, decltype(give_back)> own_page;
  split_at_pages(
      block, offset, page_bytes(), [&](const Block& part, std::size_t near, std::size_t far) {
        Spot spot = find(far);
        if (spot.memory == nullptr) {
          if (spare_page == nullptr) {
            own_page.reset(static_cast<std::byte*>(::operator new(page_bytes(), sector)));
            spare_page = own_page.get();
          }
          scratch_->read(spot.on_disk, part.far_span(), spare_page);
          spot.memory = spare_page + far % page_bytes();
        }
        copy_block(part, to + near, spot.memory, Toward::near);
      });
}

void Store::write(const Block& block, std::size_t offset, std::byte* from) const {
  split_at_pages(block, offset, page_bytes(),
                 [&](const Block& part, std::size_t near, std::size_t far) {
                   const Spot spot = find(far);
                   if (spot.memory != nullptr) {
                     return copy_block(part, from + near, spot.memory, Toward::far);
                   }
                   for_each_row(part, [&](std::size_t row_near, std::size_t row_far) {
                     scratch_->write(spot.on_disk + row_far, from + near + row_near, part.width);
                   });
                 });
}

}  // namespace spillway::detail
