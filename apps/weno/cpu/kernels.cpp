#include "weno/cpu/kernels.hpp"

#include <algorithm>
#include <memory>
#include <mutex>

namespace spillway::weno::cpu {

Vectors widest_vectors() {
#ifdef WENO_HAS_AVX512
  if (__builtin_cpu_supports("avx512dq")) return Vectors::avx512;
#endif
#ifdef WENO_HAS_AVX2
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return Vectors::avx2;
#endif
  return Vectors::baseline;
}

template <class T>
Loops<T> loops_of(Vectors vectors) {
#ifdef WENO_HAS_AVX512
  if (vectors == Vectors::avx512) return loops_for<T, Vectors::avx512>();
#endif
#ifdef WENO_HAS_AVX2
  if (vectors == Vectors::avx2) return loops_for<T, Vectors::avx2>();
#endif
  return vectors == Vectors::baseline ? loops_for<T, Vectors::baseline>() : Loops<T>{};
}

template Loops<float> loops_of(Vectors);
template Loops<double> loops_of(Vectors);

template <class T>
void Kernels::survey(const Survey<T>& survey) const {
  const Block<T>& block = survey.block;
  std::mutex lock;
  for_parts(block.size, {largest_part[0], 16, 8}, [&](const Cell& first, const Cell& size) {
    Cell rim{};
    std::fill_n(rim.begin(), block.axes, survey.reach());
    const Cell room = shifted(size, shifted(rim, rim));
    const Cell stride = {1, room[0], room[0] * room[1]};
    const auto each_cell = [&](const Cell& margin, const auto& work) {
      for (std::int64_t z = -margin[2]; z < size[2] + margin[2]; ++z) {
        for (std::int64_t y = -margin[1]; y < size[1] + margin[1]; ++y) {
          for (std::int64_t x = -margin[0]; x < size[0] + margin[0]; ++x)
            work(shifted(first, {x, y, z}),
                 x + rim[0] + (y + rim[1]) * stride[1] + (z + rim[2]) * stride[2]);
        }
      }
    };
    const auto fields = std::make_unique_for_overwrite<State<T>[]>(stride[2] * room[2]);
    each_cell(rim, [&](const Cell& cell, std::int64_t i) {
      fields[i] = Pace<T>::fields_of(block.state(block.offset(cell)));
    });
    Tally tally;
    std::array<Word, Totals::words> words{};
    each_cell({}, [&](const Cell& cell, std::int64_t i) {
      const auto cells = [&](int axis, int by) -> const State<T>& {
        return fields[i + by * stride[axis]];
      };
      survey.template visit<Surveyed::any>(cell, block.offset(cell), cells, tally, words.data());
    });
    tally.health.publish(survey.health);
    tally.totals.deposit(words.data());
    const std::scoped_lock held(lock);
    for (std::size_t i = 0; i < words.size(); ++i) Totals::publish(survey.sums, i, words[i]);
  });
}

template void Kernels::survey(const Survey<float>&) const;
template void Kernels::survey(const Survey<double>&) const;

void Kernels::for_parts(const Cell& size, const Cell& most,
                        const std::function<void(const Cell&, const Cell&)>& work) const {
  Cell count{};
  for (int axis = 0; axis < 3; ++axis) count[axis] = (size[axis] - 1) / most[axis] + 1;
  // Waking the other threads costs more than a short line does.
  const std::int64_t batch = largest_part[1] / smaller(size[1] * size[2], largest_part[1]);
  const std::int64_t parts = count[0] * count[1] * count[2];
  parallel_for_((parts + batch - 1) / batch, [&](std::int64_t i) {
    for (std::int64_t part = i * batch; part < smaller(parts, (i + 1) * batch); ++part) {
      Cell first = nth_cell(part, count);
      Cell extent{};
      for (int axis = 0; axis < 3; ++axis) {
        first[axis] *= most[axis];
        extent[axis] = smaller(size[axis] - first[axis], most[axis]);
      }
      work(first, extent);
    }
  });
}

}  // namespace spillway::weno::cpu
