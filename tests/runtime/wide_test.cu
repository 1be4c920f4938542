// Arrays whose planes are too large for the device, which stream along axis 1.

#include <gtest/gtest.h>

#include "runtime/kernels.hpp"
#include "support/errors.hpp"
#include "support/world.hpp"

namespace spillway::test {
namespace {

constexpr Shape<2> wide_shape{4, 1 << 20};  // Four planes of 8 MiB.

struct Slide {
  SPILLWAY_HOST_DEVICE double operator()(const auto& u) const { return u(-1, -1); }
};

struct Centre {
  SPILLWAY_HOST_DEVICE float operator()(const auto& u) const { return u(0, 0, 0); }
};

Options under_two_planes() {
  Options options = quiet();
  options.device_memory = 16 * MiB;
  options.host_memory = 40 * MiB;
  return options;
}

TEST(Wide, AnArrayStreamsInLittleMoreHostMemoryThanItsOwn) {
  Runtime runtime(MPI_COMM_SELF, under_two_planes());
  auto u = numbered(runtime, wide_shape);
  for (int pass = 0; pass < 3; ++pass) {
    for (int step = 0; step < 2; ++step) {
      u = map("slide", read(u, box<1>, periodic), Slide{});
    }
    runtime.wait();
  }
  EXPECT_EQ(runtime.statistics().bytes_to_scratch, 0U);
  const std::vector<double> cells = cells_of(u);
  std::int64_t wrong = 0;
  for (std::int64_t at = 0; at < u.size(); ++at) {
    const Index<2> from{(at / wide_shape[1] + 2) % 4, (at + wide_shape[1] - 6) % wide_shape[1]};
    wrong += cells[at] != Numbering{}(from) ? 1 : 0;
  }
  EXPECT_EQ(wrong, 0);
}

TEST(Wide, ATileCallbackGetsWholePlanesUnlessItAllowsAnyAxis) {
  const auto narrowest_tile = [](const Options& options, auto... permission) {
    Runtime runtime(MPI_COMM_SELF, options);
    Array<double, 2> u(runtime, wide_shape);
    std::int64_t narrowest = wide_shape[1];
    for_each_tile("look", update(u), permission..., [&](const Tile<2>& tile, View<double, 2>) {
      narrowest = std::min(narrowest, tile.box().extent(1));
    });
    runtime.wait();
    return narrowest;
  };
  Options options = under_two_planes();
  EXPECT_LT(narrowest_tile(options, any_axis), wide_shape[1]);
  EXPECT_TRUE(throws<BudgetError>("any_axis", [&] { narrowest_tile(options); }));
  options.device_memory = 30 * MiB;
  options.stream_axis = 1;
  EXPECT_EQ(narrowest_tile(options), wide_shape[1]);
}

TEST(Wide, AMicroscopesStackPlansUnder24GiB) {
  Options options = quiet();
  options.device_memory = 24 * GiB;
  options.host_memory = 4096 * GiB;
  Runtime dry(DryRun{.gpu = "h100"}, options);
  auto u = load_with<float, 3>(dry, {256, 50'000, 50'000}, [](const Box<3>&, float*) {});
  const auto blur = [&](auto reach) { u = map("blur", read(u, reach, mirror), Centre{}); };
  blur(reach<8, 8>);
  blur(reach<0, 0, 8, 8>);
  blur(reach<0, 0, 0, 0, 8, 8>);
  dry.wait();
  const Forecast told = dry.forecast();
  const double bytes = 4.0 * static_cast<double>(u.size());
  EXPECT_EQ(told.passes, 1);
  EXPECT_LE(told.device_bytes, 24 * GiB);
  EXPECT_NEAR(told.bytes_of_files / bytes, 1, 0.001);
  EXPECT_NEAR(told.host_bytes / bytes, 1, 0.01);
}

}  // namespace
}  // namespace spillway::test
