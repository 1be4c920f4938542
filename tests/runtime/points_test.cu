#include <gtest/gtest.h>

#include <complex>

#include "spillway/spillway.hpp"
#include "support/errors.hpp"
#include "support/world.hpp"

namespace spillway::test::points {
namespace {

template <class T>
Array<T, 2> one_row(Runtime& runtime, const std::vector<T>& values) {
  const std::function<void(const Box<2>&, T*)> reader = [values](const Box<2>& box, T* to) {
    std::copy_n(values.begin() + box.lo[1], box.volume(), to);
  };
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of the function.
  return load_with<T, 2>(runtime, {1, values.size()}, reader);
}

TEST(Points, ThatShareACellAddInTheirOrder) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  const Points<1> points(runtime, {{9}, {2}, {9}, {2}, {9}, {2}});
  Array<float, 1> u(runtime, {10});
  scatter(u, points, one_row<float>(runtime, {1e8F, 1e8F, 1, -1e8F, -1e8F, 1}), 0);
  EXPECT_EQ(sample(u, {{9}, {2}}).get(), (std::vector<float>{0, 1}));
}

TEST(Points, AddNumbersOfEveryKind) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  const Points<1> twice(runtime, {{1}, {1}});
  const auto added = [&]<class T>(T first, T second) {
    Array<T, 1> u(runtime, {3});
    scatter(u, twice, one_row<T>(runtime, {first, second}), 0);
    return sample(u, {{1}}).get()[0];
  };
  using Pair = std::array<std::int16_t, 2>;
  EXPECT_EQ(added(std::int8_t{100}, std::int8_t{-101}), -1);
  EXPECT_EQ(added(Pair{-1, 5}, Pair{1, 5}), (Pair{0, 10}));
  EXPECT_EQ(added(std::complex(1.0, 2.0), std::complex(0.5, -3.0)), std::complex(1.5, -1.0));
}

Array<float, 2> moved_down(const Array<float, 2>& u) {
  return map("move", read(u, star<1>, periodic), SPILLWAY_KERNEL((auto t) { return t(-1, 0); }));
}

void send_and_receive() {
  Options options = streaming(16);
  options.pass_launches = 100;
  Runtime runtime(MPI_COMM_WORLD, options);
  std::vector<Index<2>> sources;
  std::vector<Index<2>> receivers;
  for (int k = 0; k < 200; ++k) {
    sources.emplace_back(k, k % 50);
    receivers.emplace_back((k + 3) % 200, k % 50);
  }
  const Points from(runtime, sources);
  const Points to(runtime, receivers);
  const auto kicks =
      generate("kicks", runtime, Shape<2>{12, 200},
               SPILLWAY_KERNEL((Index<2> i) { return static_cast<float>(1000 * i[0] + i[1]); }));
  Array<float, 2> u(runtime, {200, 50});
  Array<float, 2> traces(runtime, {12, 200});
  for (int step = 0; step < 12; ++step) {
    u = moved_down(u);
    scatter(u, from, kicks, step);
    sample(u, to, traces, step);
  }
  runtime.wait();
  EXPECT_EQ(runtime.statistics().passes, 2U);  // The first makes the kicks.
  EXPECT_EQ(fetch(traces, {{3, 0}, {12, 200}}).get(), fetch(kicks, {{}, {9, 200}}).get());
  EXPECT_EQ(max("early", Box<2>{{}, {3, 200}}, read(traces), detail::Identity{}).get(), 0);
}

TEST(Points, AtEveryStepEndNoPass) { send_and_receive(); }

TEST(Points, AreRefusedOutsideTheirArrayOrSeries) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  Array<float, 2> u(runtime, {4, 4});
  Array<float, 2> series(runtime, {3, 2});
  const Points<2> inside(runtime, {{0, 0}, {3, 3}});
  for (const std::int64_t far : {std::int64_t{4}, std::int64_t{-1}, INT64_MAX, INT64_MIN}) {
    const Points<2> outside(runtime, {{0, 0}, {far, 3}});
    EXPECT_TRUE(throws<UsageError>("its point 1 at (" + std::to_string(far) + ", 3), outside",
                                   [&] { sample(u, outside, series, 0); }));
  }
  EXPECT_TRUE(throws<UsageError>("at step 3, but its series has 3 rows",
                                 [&] { scatter(u, inside, series, 3); }));
  EXPECT_TRUE(throws<UsageError>("has 2 points, but its series of 4 x 4 cells",
                                 [&] { sample(series, inside, u, 0); }));
  EXPECT_TRUE(throws<UsageError>("its own series", [&] { sample(series, inside, series, 0); }));
}

TEST(Points, OutlastTheirPassWhenTheHostIsFull) {
  Options options = quiet();
  options.device_memory = 16 * MiB;
  options.host_memory = MiB;
  Runtime runtime(MPI_COMM_WORLD, options);
  Array<float, 2> filler(runtime, {5000 * runtime.ranks(), 1000});
  filler = moved_down(filler);
  runtime.wait();
  const auto values = one_row<float>(runtime, {5, 6, 7, 8});
  const Points<2> points(runtime, {{0, 3}, {0, 1}, {0, 2}});
  for (int pass = 0; pass < 3; ++pass) {
    Array<float, 2> series(runtime, {1, 3});
    sample(values, points, series, 0);
    EXPECT_EQ(cells_of(series), (std::vector<float>{8, 6, 7}));
  }
}

}  // namespace
}  // namespace spillway::test::points
