#include <gtest/gtest.h>

#include "runtime/kernels.hpp"
#include "support/dice.hpp"
#include "support/errors.hpp"
#include "support/world.hpp"

namespace spillway::test {
namespace {

using Triple = std::array<std::uint8_t, 3>;

Array<Triple, 3> positions(Runtime& runtime) {
  return generate("positions", runtime, Shape<3>{23, 30, 37}, SPILLWAY_KERNEL((Index<3> i) {
                    return Triple{static_cast<std::uint8_t>(i[0]), static_cast<std::uint8_t>(i[1]),
                                  static_cast<std::uint8_t>(i[2])};
                  }));
}

TEST(Fetch, GivesEveryStepthCellOfAnyBox) {
  Dice dice(3);
  for (const Options& options : {quiet(), streaming(3)}) {
    Runtime runtime(MPI_COMM_WORLD, options);
    Array<Triple, 3> array;
    for (int round = 0; round < 24; ++round) {
      if (round % 2 == 0) array = positions(runtime);  // Fetched by a pass, and then where it lies.
      Box<3> box;
      Index<3> step;
      for (int axis = 0; axis < 3; ++axis) {
        box.lo[axis] = dice.between(0, 20);
        box.hi[axis] =
            dice.between(static_cast<int>(box.lo[axis]), static_cast<int>(array.shape()[axis]));
        step[axis] = dice.one_in(4) ? 7 : dice.between(1, 3);
      }
      std::vector<Triple> expected;
      each_cell(box, [&](const Index<3>& i) {
        Triple cell{};
        for (int axis = 0; axis < 3; ++axis) {
          if ((i[axis] - box.lo[axis]) % step[axis] != 0) return;
          cell[axis] = static_cast<std::uint8_t>(i[axis]);
        }
        expected.push_back(cell);
      });
      EXPECT_EQ(fetch(array, box, step).get(), expected);
    }
  }
}

void negate(Array<double, 2>& u) {
  for_each("negate", update(u), SPILLWAY_KERNEL((double& x) { x = -x; }));
}

TEST(Fetch, RidesAlongSeesTheArrayAsItWasAndMovesOnlyItsBox) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  auto u = numbered(runtime, {300, 200});
  const auto before = fetch(u, {{7, 1}, {9, 3}});
  negate(u);
  const auto after = fetch(u, {{299, 0}, {300, 200}}, {INT64_MAX, 150});
  EXPECT_EQ(after.get(), (std::vector<double>{-299000, -299150}));
  EXPECT_TRUE(before.ready());
  EXPECT_EQ(before.get(), (std::vector<double>{7001, 7002, 8001, 8002}));
  EXPECT_EQ(runtime.statistics().bytes_from_device, 6 * sizeof(double));
}

TEST(Fetch, AndSampleOfAnArrayOffTheDeviceUploadNothing) {
  Options spilling = streaming(16);
  spilling.host_memory = 256 * KiB;
  for (const Options& options : {streaming(16), spilling}) {
    Runtime runtime(MPI_COMM_WORLD, options);
    const auto stored = numbered(runtime, {500, 900});
    save(stored, shared_folder() / "numbers.npy", {.replace = true});
    const auto loaded = load<double, 2>(runtime, shared_folder() / "numbers.npy");
    const Statistics before = runtime.statistics();
    for (const auto* u : {&stored, &loaded}) {
      EXPECT_EQ(fetch(*u, u->domain(), {499, 450}).get(),
                (std::vector<double>{0, 450, 499'000, 499'450}));
      EXPECT_EQ(sample(*u, {{250, 899}, {3, 4}}).get(), (std::vector<double>{250'899, 3004}));
    }
    EXPECT_EQ(sample(Array<double, 2>(runtime, {9, 9}), {{8, 8}}).get()[0], 0);
    EXPECT_EQ(runtime.statistics().bytes_to_device, before.bytes_to_device);
    EXPECT_EQ(runtime.statistics().passes, before.passes);
  }
}

TEST(Fetch, RefusesBadArguments) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  const Array<double, 2> u(runtime, {20'000, 20'000});
  EXPECT_TRUE(throws<UsageError>("not inside", [&] { std::ignore = fetch(u, {{-1, 0}, {1, 1}}); }));
  EXPECT_TRUE(throws<UsageError>("1 or more", [&] { std::ignore = fetch(u, u.domain(), {0, 1}); }));
  EXPECT_TRUE(throws<UsageError>("limit of 1 GiB", [&] { std::ignore = fetch(u, u.domain()); }));
}

}  // namespace
}  // namespace spillway::test
