#include "io/sink.hpp"

#include <algorithm>

namespace spillway::detail {

void Sink::write(const Dense& part, const Index3& extent, std::byte* cells) const {
  if (chunks) return collect(part, cells);
  const std::shared_ptr<SharedOutput> output = file.lock();
  const Dense whole{{{}, extent}, part.cell_bytes};
  const Block block = block_of(part.box, part, whole);
  for_each_row(block, [&](std::size_t near, std::size_t far) {
    const std::uint64_t at = whole.offset(part.box.lo) + far;
    if (checksum) checksum->add(at, {cells + near, block.width});
    if (at < bytes)
      output->write_own(offset + at, {cells + near, std::min(block.width, bytes - at)});
  });
}

}  // namespace spillway::detail
