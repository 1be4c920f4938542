#include "weno/cpu/kernels.hpp"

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
