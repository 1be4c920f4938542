#include "runtime/excerpt.hpp"

#include <cstring>

#include "base/strided.hpp"
#include "base/text.hpp"
#include "spillway/error.hpp"
#include "spillway/fetch.hpp"
#include "spillway/size.hpp"

namespace spillway::detail {

Excerpt::Excerpt(const Box3& box, const Index3& step, std::size_t cell_bytes)
    : box_(box), cell_bytes_(cell_bytes) {
  for (int axis = 0; axis < 3; ++axis) {
    if (step[axis] < 1) throw UsageError("the steps of a fetch are 1 or more");
    step_[axis] = std::min(step[axis], box.extent(axis) + 1);
    count_[axis] = divide_up(box.extent(axis), step_[axis]);
  }
  const std::size_t bytes = Dense{{{}, count_}, cell_bytes}.bytes();
  if (bytes > max_fetch_bytes) {
    throw UsageError(concat("a fetch of ", format_bytes(bytes), " is past the limit of ",
                            format_bytes(max_fetch_bytes), ". Save the array to a file."));
  }
  words_.resize(divide_up(bytes, sizeof(Word)));
}

void Excerpt::take(const Box3& part, const std::byte* cells) {
  Box3 wanted;
  for (int axis = 0; axis < 3; ++axis) {
    wanted.lo[axis] = divide_up(part.lo[axis] - box_.lo[axis], step_[axis]);
    wanted.hi[axis] = divide_up(part.hi[axis] - box_.lo[axis], step_[axis]);
  }
  const Dense from{part, cell_bytes_};
  const Dense to{{{}, count_}, cell_bytes_};
  auto* const bytes = reinterpret_cast<std::byte*>(words_.data());
  const std::int64_t run = step_[2] == 1 ? wanted.extent(2) : 1;
  for (std::int64_t i = wanted.lo[0]; i < wanted.hi[0]; ++i) {
    for (std::int64_t j = wanted.lo[1]; j < wanted.hi[1]; ++j) {
      for (std::int64_t k = wanted.lo[2]; k < wanted.hi[2]; k += run) {
        const Index3 cell{box_.lo[0] + i * step_[0], box_.lo[1] + j * step_[1],
                          box_.lo[2] + k * step_[2]};
        std::memcpy(bytes + to.offset({i, j, k}), cells + from.offset(cell), run * cell_bytes_);
      }
    }
  }
}

}  // namespace spillway::detail
