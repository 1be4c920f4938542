#include "device/cpu/transpose.hpp"

#include "base/box.hpp"
#include "spillway/detail/host/cpu_loop.hpp"

namespace spillway::detail::cpu {
namespace {

/// `Bytes` is the size of a cell, or else 0.
template <std::size_t Bytes>
void copy_box(const Transposition& copy, const Box3& box) {
  const std::size_t bytes = Bytes > 0 ? Bytes : copy.cell_bytes;
  for (std::int64_t i = box.lo[0]; i < box.hi[0]; ++i) {
    for (std::int64_t j = box.lo[1]; j < box.hi[1]; ++j) {
      std::byte* to = copy.to + (i * copy.to_stride[0] + j * copy.to_stride[1]) * bytes;
      const std::byte* from =
          copy.from + (i * copy.from_stride[0] + j * copy.from_stride[1]) * bytes;
      if (copy.rows_of_from == 2) {
        std::memcpy(to + box.lo[2] * bytes, from + box.lo[2] * bytes, box.extent(2) * bytes);
        continue;
      }
      for (std::int64_t k = box.lo[2]; k < box.hi[2]; ++k) {
        std::memcpy(to + k * bytes, from + k * copy.from_stride[2] * bytes, bytes);
      }
    }
  }
}

}  // namespace

void transpose(const Transposition& copy, ThreadPool& threads) {
  const Box3 all{{}, copy.extent};
  if (copy.rows_of_from == 2) {
    const Parts parts(all, thread_count(threads));
    return parallel_for(threads, parts.size(),
                        [&](std::int64_t i) { copy_box<0>(copy, parts[i]); });
  }
  // Squares stay in the first cache. A thread takes a strip of them.
  constexpr std::int64_t side = 32;
  Index3 strip{8, 8, 64 * side};
  strip[copy.rows_of_from] = side;
  const std::vector<Box3> strips = split(all, strip);
  parallel_for(threads, std::ssize(strips), [&](std::int64_t i) {
    for (std::int64_t k = strips[i].lo[2]; k < strips[i].hi[2]; k += side) {
      const Box3 box = planes(strips[i], k, k + side, 2);
      switch (copy.cell_bytes) {
        case 2: copy_box<2>(copy, box); break;
        case 4: copy_box<4>(copy, box); break;
        case 8: copy_box<8>(copy, box); break;
        case 16: copy_box<16>(copy, box); break;
        default: copy_box<0>(copy, box);
      }
    }
  });
}

}  // namespace spillway::detail::cpu
