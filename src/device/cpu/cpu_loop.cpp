#include "spillway/detail/host/cpu_loop.hpp"

#include <algorithm>

#include "base/box.hpp"
#include "spillway/detail/host/cpu_reduce.hpp"

namespace spillway::detail::cpu {

int vector_bits() {
#ifdef __x86_64__
  static const int bits = [] {
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 0;
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                   __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw")
               ? 512
               : 256;
  }();
  return bits;
#else
  return 0;
#endif
}

Parts::Parts(const Box3& box, int threads) : box_(box), count_(1, 1, 1) {
  constexpr std::int64_t cells_in_cache = 16384;               // Of one plane of a part.
  constexpr std::int64_t least_cells = 16384;                  // Worth waking a thread for.
  constexpr std::int64_t most_cells = std::int64_t{1} << 28U;  // Reducers count in 32 bits.
  const std::int64_t row = std::clamp<std::int64_t>(box.extent(2), 1, cells_in_cache);
  count_[2] = divide_up(box.extent(2), row);
  count_[1] = divide_up(box.extent(1), cells_in_cache / row);
  const std::int64_t wanted =
      std::max(std::min<std::int64_t>(threads > 1 ? 4 * threads : 1, box.volume() / least_cells),
               divide_up(box.volume(), most_cells));
  count_[0] = std::min(divide_up(wanted, std::max<std::int64_t>(size(), 1)), box.extent(0));
}

Box3 Parts::operator[](std::int64_t part) const {
  Box3 result;
  for (int axis = 2; axis >= 0; --axis) {
    const std::int64_t at = part % count_[axis];
    const std::int64_t each = box_.extent(axis) / count_[axis];
    const std::int64_t longer = box_.extent(axis) % count_[axis];
    result.lo[axis] = box_.lo[axis] + at * each + std::min(at, longer);
    result.hi[axis] = result.lo[axis] + each + (at < longer ? 1 : 0);
    part /= count_[axis];
  }
  return result;
}

AxisParts::AxisParts(const Box3& box, int axes, unsigned over, int columns, bool cut, int threads)
    : box_(box) {
  constexpr std::int64_t least_cells = 16384;
  constexpr std::int64_t most_cells = std::int64_t{1} << 28U;
  each_[axes - 1] = columns;
  for (int axis = 0; axis < 3; ++axis) {
    if (((over >> axis) & 1U) != 0) each_[axis] = box.extent(axis);
  }
  for (int halved = 0;; each_[halved] = divide_up<std::int64_t>(each_[halved], 2)) {
    for (int axis = 0; axis < 3; ++axis) count_[axis] = divide_up(box.extent(axis), each_[axis]);
    const std::int64_t cells = Box3{{}, each_}.volume();
    if (!cut || cells <= least_cells || (size() >= 4 * threads && cells <= most_cells)) break;
    for (halved = 0; ((over >> halved) & 1U) == 0 || each_[halved] == 1;) ++halved;
  }
}

Box3 AxisParts::operator[](std::int64_t part) const {
  Box3 result;
  for (int axis = 2; axis >= 0; part /= count_[axis--]) {
    result.lo[axis] = box_.lo[axis] + part % count_[axis] * each_[axis];
    result.hi[axis] = std::min(result.lo[axis] + each_[axis], box_.hi[axis]);
  }
  return result;
}

}  // namespace spillway::detail::cpu
