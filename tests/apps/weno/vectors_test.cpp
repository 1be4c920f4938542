#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "weno/cpu/kernels.hpp"

namespace spillway::weno::cpu {
namespace {

/// Two sweeps and the viscous terms on data rough enough to wake the limiter.
template <class T>
std::vector<T> stage_with(Vectors vectors, int order) {
  constexpr std::int64_t side = 31;
  constexpr std::int64_t cells = side * side;
  constexpr std::int64_t first = 5 * side + 5;
  std::vector<T> q(5 * cells);
  std::vector<T> next(5 * cells);
  Block<T> block{2, {}, {21, 21, 1}, {1, side, 0}, {}, {}, {}};
  for (int k = 0; k < 5; ++k) {
    for (std::int64_t i = 0; i < cells; ++i) {
      const double wave = std::sin(static_cast<double>(i * i + k));
      q[k * cells + i] =
          static_cast<T>(k == mass || k == energy ? std::exp(3 + 3 * wave) : wave / 2);
    }
    block.base[k] = block.q[k] = &q[k * cells + first];
    block.next[k] = &next[k * cells + first];
  }
  const Loops<T> loops = loops_of<T>(vectors);
  const FluxSettings<T> flux{2, Weights::z, true, epsilon_of<T>(Weights::z), 1.5, 2};
  for (int axis = 0; axis < 2; ++axis)
    loops.sweep((order + 1) / 2, {block, flux, axis, 0.125, 1}, {}, block.size);
  loops.diffuse({block, {1, 2, 3}, 2, {1, 2, 1}, 0.125}, {}, block.size);
  return next;
}

TEST(Vectors, OfEveryWidthGiveTheSameBits) {
  if (widest_vectors() == Vectors::baseline) GTEST_SKIP() << "this processor has only one width";
  for (const Vectors vectors : {Vectors::avx2, widest_vectors()}) {
    for (const int order : {3, 5, 7, 9}) {
      EXPECT_EQ(stage_with<double>(vectors, order), stage_with<double>(Vectors::baseline, order));
      EXPECT_EQ(stage_with<float>(vectors, order), stage_with<float>(Vectors::baseline, order));
    }
  }
}

}  // namespace
}  // namespace spillway::weno::cpu
