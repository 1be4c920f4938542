#include "runtime/transfers.hpp"

#include <cstring>

#include "runtime/shared_output.hpp"
#include "storage/checksum.hpp"

namespace spillway::detail {
namespace {

using Route = Transfer::Route;

}  // namespace

void stage(Lane& lane, const OnDevice& cells,
           const std::function<void(const Box3&, std::byte*)>& io, std::string_view access) {
  const std::size_t cell_bytes = cells.layout.cell_bytes;
  const auto most = static_cast<std::int64_t>(lane.resources().host.page_bytes() / cell_bytes);
  for (const Box3& part : split(cells.box, most)) {
    lane.add({.route = Route::staged,
              .block = block_of(part, cells.layout, {part, cell_bytes}),
              .near = cells.at(part.lo),
              .io = [io, part](std::byte* page) { io(part, page); },
              .access = access});
  }
}

OnDevice in_buffer(const Version& version, const Box3& box) {
  const Dense layout{version.buffer_box, version.cell_bytes};
  return {box, version.buffer->memory.get() + layout.offset(box.lo), layout};
}

void transfer(Lane& lane, const OnDevice& cells, Store& store, const Dense& layout,
              std::size_t base) {
  const Block block = block_of(cells.box, cells.layout, layout);
  const std::size_t start = base + layout.offset(cells.box.lo);
  const bool up = lane.toward() == Toward::near;
  if (!up) store.reserve(start, start + block.bytes());
  Scratch* scratch = &lane.resources().scratch;
  split_at_pages(block, start, store.page_bytes(),
                 [&](const Block& part, std::size_t near, std::size_t far) {
                   const Store::Spot spot = store.find(far);
                   Transfer transfer{.block = part, .near = cells.first + near, .far = spot.memory};
                   if (spot.memory == nullptr) {
                     const std::size_t at = transfer.staged_at = far % store.page_bytes();
                     transfer.route = Route::staged;
                     transfer.access = up ? "read scratch" : "write scratch";
                     transfer.io = [=, bytes = part.far_span()](std::byte* page) {
                       up ? scratch->read(spot.on_disk, bytes, page)
                          : scratch->write(spot.on_disk, page + at, bytes);
                     };
                   }
                   lane.add(std::move(transfer));
                 });
}

void upload(Lane& lane, const OnDevice& cells, const OnDevice& from) {
  lane.add({.route = Route::device,
            .block = block_of(cells.box, cells.layout, from.layout),
            .near = cells.first,
            .far = from.first});
}

void upload(Lane& lane, const OnDevice& cells, const Source& source) {
  stage(
      lane, cells, [&source](const Box3& part, std::byte* page) { source.read(part, page); },
      "read");
}

void download(Lane& lane, const OnDevice& cells, const Sink& sink, const Index3& extent) {
  if (Excerpt* excerpt = sink.excerpt.get()) {
    for (const Excerpt::Pick& pick :
         excerpt->picks(cells.box, cells.layout, lane.resources().host.page_bytes())) {
      lane.add({.route = Route::staged,
                .block = pick.block,
                .near = cells.at(pick.first),
                .io = [=](std::byte* page) { excerpt->put(pick.places, page); }});
    }
    return;
  }
  const Writer* writer = &sink.file.lock()->writer();
  const Dense whole{{{}, extent}, cells.layout.cell_bytes};
  stage(
      lane, cells,
      [=, offset = sink.offset, bytes = sink.bytes, checksum = sink.checksum.get()](
          const Box3& part, std::byte* page) {
        const Block block = block_of(part, {part, whole.cell_bytes}, whole);
        for_each_row(block, [&](std::size_t near, std::size_t far) {
          const std::uint64_t at = whole.offset(part.lo) + far;
          if (checksum != nullptr) checksum->add(at, {page + near, block.width});
          if (at < bytes) {
            writer->write(offset + at, page + near, std::min(block.width, bytes - at));
          }
        });
      },
      "write");
}

void transfer(Lane& lane, std::byte* device, std::span<std::byte> host) {
  const bool up = lane.toward() == Toward::near;
  const std::size_t page_bytes = lane.resources().host.page_bytes();
  for (std::size_t at = 0; at < host.size(); at += page_bytes) {
    const std::span<std::byte> part = host.subspan(at, std::min(page_bytes, host.size() - at));
    lane.add({.route = Route::small,
              .block = {.width = part.size()},
              .near = device + at,
              .io = [=](std::byte* page) {
                std::memcpy(up ? page : part.data(), up ? part.data() : page, part.size());
              }});
  }
}

}  // namespace spillway::detail
