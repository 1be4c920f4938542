#include "memory/store.hpp"

#include <algorithm>
#include <memory>
#include <new>

#include "base/box.hpp"
#include "base/machine.hpp"
#include "base/text.hpp"

namespace spillway::detail {
namespace {

BudgetError kept_out_of_scratch(const HostPool& host) {
  return BudgetError{
      fmt::format("an array that may not go to scratch files does not fit the {} of host memory "
                  "that arrays may take.\nRaise --host-memory or run on more ranks.",
                  format_bytes(host.capacity()))};
}

/// Writes the far side of `part`, which stands at `first` as it is to stand at `on_disk`.
void write_around_gaps(Scratch& scratch, const Block& part, std::uint64_t on_disk,
                       const std::byte* first) {
  if (part.far_span() == part.bytes()) return scratch.write(on_disk, first, part.bytes());
  for_each_row(part, [&](std::size_t /*near*/, std::size_t far) {
    scratch.write(on_disk + far, first + far, part.width);
  });
}

}  // namespace

Store::Store(Tiers& tiers, std::size_t bytes, bool may_spill, std::size_t resident_bytes)
    : tiers_(&tiers), bytes_(bytes), may_spill_(may_spill), phase_(tiers.next_phase) {
  const HostPool& host = tiers.host;
  const Scratch& scratch = tiers.scratch;
  if (const std::size_t rest = bytes - std::min(bytes, resident_bytes); rest > host.capacity()) {
    if (!may_spill) throw kept_out_of_scratch(host);
    if (!scratch.folder().empty() && rest > host.capacity() + scratch.capacity()) {
      throw BudgetError(
          fmt::format("no space left for this rank's {} of an array: there is {} of host memory "
                      "and {} of scratch space in {}.\nName a larger disk with --scratch, raise "
                      "--host-memory or run on more ranks.",
                      format_bytes(bytes), format_bytes(host.capacity()),
                      format_bytes(scratch.capacity()), in_quotes(scratch.folder())));
    }
  }
  pages_.resize(divide_up(bytes, page_bytes()));
  resident_turns_ = turns_for(resident_bytes);
  if (resident_turns_ != 0 && resident_turns_ != UINT64_MAX)
    tiers.next_phase += static_cast<std::uint32_t>(resident_turns_);
}

Store::~Store() {
  for (Spot& page : pages_) give_back(page);
}

/// Multiples of the golden ratio spread the least of them evenly, however many are taken. So every
/// tile gives the bus some work, and a few more or fewer resident pages move no others. Each
/// store's gaps follow on those of the one before, so that a pass's arrays together have even gaps
/// too.
std::uint32_t Store::turn_of(std::size_t page) const {
  constexpr std::uint32_t golden_ratio = 0x9E3779B9;
  return static_cast<std::uint32_t>(page) * golden_ratio + phase_;
}

std::uint64_t Store::turns_for(std::size_t resident_bytes) const {
  const std::size_t count = resident_bytes / page_bytes();
  if (count == 0) return 0;
  if (count >= pages_.size()) return UINT64_MAX;
  std::vector<std::uint32_t> turns(pages_.size());
  for (std::size_t i = 0; i < turns.size(); ++i) turns[i] = turn_of(i);
  std::ranges::nth_element(turns, turns.begin() + static_cast<std::ptrdiff_t>(count));
  return turns[count];
}

bool Store::take_on_device(std::size_t page) {
  std::byte* memory = tiers_->device_pool.take_page();
  if (memory == nullptr) return false;
  pages_[page] = {.memory = memory, .on_device = true};
  ++device_pages_;
  return true;
}

void Store::give_back(Spot& page) {
  if (page.on_device) {
    tiers_->device_pool.give_back(page.memory);
    --device_pages_;
  } else if (page.memory != nullptr) {
    tiers_->host.give_back(page.memory);
  } else if (page.taken()) {
    tiers_->scratch.give_back(page.on_disk);
  }
  page = {};
}

bool Store::spilled() const {
  return std::ranges::any_of(pages_, [](const Spot& page) { return page.on_disk != UINT64_MAX; });
}

void Store::reserve(std::size_t begin, std::size_t end) {
  for (std::size_t i = begin / page_bytes(); i * page_bytes() < end; ++i) {
    Spot& page = pages_[i];
    if (page.taken() || (turn_of(i) < resident_turns_ && take_on_device(i))) continue;
    page.memory = tiers_->host.take();
    if (page.memory != nullptr) continue;
    if (!may_spill_) throw kept_out_of_scratch(tiers_->host);
    page.on_disk = tiers_->scratch.take();
  }
}

void Store::release(std::size_t begin, std::size_t end) {
  for (std::size_t i = end >= bytes_ ? pages_.size() : end / page_bytes();
       i > divide_up(begin, page_bytes()) && pages_[i - 1].taken(); --i) {
    give_back(pages_[i - 1]);
  }
}

void Store::settle(std::size_t resident_bytes) {
  if (resident_bytes == device_bytes()) return;
  const bool up = resident_bytes > device_bytes();
  const std::uint64_t turns = turns_for(resident_bytes);
  Store moved(*tiers_, 0, may_spill_);  // It owns the new pages, and in the end the old ones.
  moved.pages_.resize(pages_.size());
  Lane lane(*tiers_, up ? Toward::near : Toward::far);
  for (std::size_t i = 0; i < pages_.size(); ++i) {
    if (!pages_[i].taken() || pages_[i].on_device == up || (turn_of(i) < turns) != up) continue;
    if (up && !moved.take_on_device(i)) break;
    const std::size_t at = i * page_bytes();
    (up ? *this : moved)
        .transfer(lane, {.width = std::min(page_bytes(), bytes_ - at)}, at,
                  (up ? moved : *this).pages_[i].memory);
  }
  lane.finish();
  for (std::size_t i = 0; i < pages_.size(); ++i) {
    if (!moved.pages_[i].taken()) continue;
    std::swap(pages_[i], moved.pages_[i]);
    ++(up ? *this : moved).device_pages_;
    --(up ? moved : *this).device_pages_;
  }
}

Store::Spot Store::find(std::size_t offset) const {
  Spot spot = pages_[offset / page_bytes()];
  if (!spot.taken()) throw Error("internal error: a page is used that is not reserved");
  if (spot.memory != nullptr) {
    spot.memory += offset % page_bytes();
  } else {
    spot.on_disk += offset % page_bytes();
  }
  return spot;
}

/// Pages in host memory are pinned, so only those in the scratch file need staging.
void Store::transfer(Lane& lane, const Block& block, std::size_t offset, std::byte* near) {
  const bool up = lane.toward() == Toward::near;
  const auto add = [&](const Block& part, std::size_t at_near, std::size_t far) {
    if (!up) reserve(far, far + 1);
    const Spot spot = find(far);
    Transfer copy{.block = part, .near = near + at_near, .far = spot.memory};
    if (spot.on_device) copy.route = Transfer::Route::page;
    if (spot.memory == nullptr) {
      const std::size_t at = copy.staged_at = far % page_bytes();
      copy.route = Transfer::Route::staged;
      copy.access = up ? "read scratch" : "write scratch";
      copy.io = [=, &scratch = tiers_->scratch](std::byte* page) {
        up ? scratch.read(spot.on_disk, part.far_span(), page)
           : write_around_gaps(scratch, part, spot.on_disk, page + at);
      };
    }
    lane.add(std::move(copy));
  };
  split_at_pages(block, offset, page_bytes(), add);
}

void Store::copy_now(const Block& part, std::byte* near, const Spot& spot, Toward toward) const {
  if (!spot.on_device) return copy_block(part, near, spot.memory, toward);
  tiers_->device.copy_now({part, near, spot.memory}, toward);
  (toward == Toward::far ? tiers_->bytes_to_device : tiers_->bytes_from_device) += part.bytes();
}

void Store::read(const Block& block, std::size_t offset, std::byte* to,
                 std::byte* spare_page) const {
  const std::align_val_t sector{memory_page_bytes()};
  const auto to_heap = [sector](std::byte* page) { ::operator delete(page, sector); };
  std::unique_ptr<std::byte, decltype(to_heap)> own_page(nullptr, to_heap);
  split_at_pages(
      block, offset, page_bytes(), [&](const Block& part, std::size_t near, std::size_t far) {
        Spot spot = find(far);
        if (spot.memory == nullptr) {
          if (spare_page == nullptr) {
            own_page.reset(static_cast<std::byte*>(::operator new(page_bytes(), sector)));
            spare_page = own_page.get();
          }
          tiers_->scratch.read(spot.on_disk, part.far_span(), spare_page);
          spot.memory = spare_page + far % page_bytes();
        }
        copy_now(part, to + near, spot, Toward::near);
      });
}

void Store::write(const Block& block, std::size_t offset, std::byte* from) const {
  split_at_pages(
      block, offset, page_bytes(), [&](const Block& part, std::size_t near, std::size_t far) {
        const Spot spot = find(far);
        if (spot.memory != nullptr) {
          return copy_now(part, from + near, spot, Toward::far);
        }
        for_each_row(part, [&](std::size_t row_near, std::size_t row_far) {
          tiers_->scratch.write(spot.on_disk + row_far, from + near + row_near, part.width);
        });
      });
}

}  // namespace spillway::detail
