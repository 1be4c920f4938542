#include "runtime/holder.hpp"

#include <cstring>
#include <memory>
#include <new>
#include <vector>

#include "base/text.hpp"
#include "device/cuda/cuda_device.hpp"
#include "spillway/error.hpp"

namespace spillway::detail {
namespace {

/// For a read of the scratch file. Untouched, it costs nothing.
auto spare_page(std::size_t bytes) {
  constexpr std::align_val_t alignment{4096};
  const auto give_back = [](std::byte* page) { ::operator delete(page, alignment); };
  return std::unique_ptr<std::byte, decltype(give_back)>(
      static_cast<std::byte*>(::operator new(bytes, alignment)));
}

}  // namespace

Holder::Holder(Resources& resources, const Version& version)
    : resources_(&resources), version_(&version), layout_(version.share(resources.comm.rank())) {
  if (!version.buffer) return;
  memory_ = version.buffer->memory.get();
  layout_.box = version.buffer_box;
  on_device_ = true;
}

Holder::Holder(Resources& resources, const LocalCells& cells, std::size_t cell_bytes)
    : resources_(&resources), memory_(cells.data), layout_{cells.stored, cell_bytes} {
  const std::optional<int> gpu = cells.box.empty() ? std::nullopt : gpu_holding(cells.data);
  if (!gpu) return;
  if (*gpu != resources.info.gpu) {
    throw UsageError(
        concat("the cells are in the memory of GPU ", *gpu, ", but this rank runs on ",
               resources.info.gpu < 0 ? "the CPU" : concat("GPU ", resources.info.gpu)));
  }
  resources.device->await_program();  // The program's own kernels may still be using them.
  on_device_ = true;
}

OnDevice Holder::cells(const Box3& box) const {
  return {box, memory_ + layout_.offset(box.lo), layout_};
}

void Holder::move_page(const Box3& part, std::byte* page, Toward toward) const {
  Lane lane(*resources_, toward);
  lane.add({.block = block_of(part, layout_, {part, layout_.cell_bytes}),
            .near = cells(part).first,
            .far = page});
  lane.finish();
}

void Holder::read_into(const Box3& part, const Dense& layout, std::byte* first) const {
  const Block block = block_of(part, layout, layout_);
  if (memory_ != nullptr) return copy_block(block, first, cells(part).first, Toward::near);
  if (version_->store) {
    return version_->store->read(block, layout_.offset(part.lo), first,
                                 spare_page(version_->store->page_bytes()).get());
  }
  const Dense packed{part, layout_.cell_bytes};
  std::vector<std::byte> values(packed.bytes());  // Zeros, for a blank array.
  if (version_->source) version_->source->read(part, values.data());
  copy_block(block_of(part, layout, packed), first, values.data(), Toward::near);
}

void Holder::write_from(const Box3& part, const Dense& layout, std::byte* first) const {
  const Block block = block_of(part, layout, layout_);
  if (memory_ != nullptr) return copy_block(block, first, cells(part).first, Toward::far);
  version_->store->write(block, layout_.offset(part.lo), first);
}

void Holder::read(const Box3& part, std::byte* page) const {
  on_device_ ? move_page(part, page, Toward::far)
             : read_into(part, {part, layout_.cell_bytes}, page);
}

void Holder::write(const Box3& part, std::byte* page) const {
  on_device_ ? move_page(part, page, Toward::near)
             : write_from(part, {part, layout_.cell_bytes}, page);
}

void Holder::copy_to(const Holder& to, const Box3& box) const {
  if (box.empty()) return;
  if (!on_device_ && !to.on_device_) {
    const std::vector<Box3> parts =
        split(box, static_cast<std::int64_t>(std::max<std::size_t>(MiB / layout_.cell_bytes, 1)));
    return parallel_for(resources_->io, std::ssize(parts), [&](std::int64_t i) {
      const Box3& part = parts[i];
      if (memory_ != nullptr) return to.write_from(part, layout_, cells(part).first);
      if (to.memory_ != nullptr) return read_into(part, to.layout_, to.cells(part).first);
      const Dense packed{part, layout_.cell_bytes};
      std::vector<std::byte> between(packed.bytes());
      read_into(part, packed, between.data());
      to.write_from(part, packed, between.data());
    });
  }
  Lane lane(*resources_, to.on_device_ ? Toward::near : Toward::far);
  if (!to.on_device_) {
    stage(lane, cells(box), std::bind_front(&Holder::write, &to));
  } else if (!on_device_) {
    stage(lane, to.cells(box), std::bind_front(&Holder::read, this));
  } else {
    upload(lane, to.cells(box), cells(box));
  }
  try {
    lane.finish();
  } catch (...) {
    resources_->device->abandon();
    throw;
  }
}

}  // namespace spillway::detail
