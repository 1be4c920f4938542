// Ghosts that come in waves while a pass runs. A single rank is its own neighbour.

#include <gtest/gtest.h>

#include <chrono>

#include "runtime/kernels.hpp"
#include "support/errors.hpp"
#include "support/world.hpp"

namespace spillway::test {
namespace {

using Block = Array<std::uint32_t, 3>;
constexpr Shape<3> block_shape{48, 44, 42};

/// With pages of 4 KiB, even so small an array has many waves.
Options with_waves(std::uint64_t link_rate) {
  Options options = quiet();
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks == 1) options.stand_in = StandIn::ghosts;
  options.weights = {1};
  options.host_memory = 1000 * KiB;
  options.slow_link = link_rate;
  return options;
}

Block scrambled_block(Runtime& runtime, const Layout& layout) {
  Block u(runtime, block_shape, layout);
  for_each("start", write(u), position, SPILLWAY_KERNEL((std::uint32_t& cell, Index<3> at) {
             cell = static_cast<std::uint32_t>(((at[0] * 977 + at[1]) * 7919 + at[2]) * 2654435761);
           }));
  runtime.wait();
  return u;
}

Block mixed(const Block& u, Edge edge) {
  return map("mix", read(u, box<1>, edge), SPILLWAY_KERNEL((auto t) {
               return 3 * t(-1, -1, -1) + 5 * t(1, 1, 1) + 7 * t(-1, 1, 0) + 11 * t(1, 0, -1) +
                      t(0, 0, 0);
             }));
}

std::vector<std::uint32_t> after_mixing(MPI_Comm ranks, const Options& options,
                                        const Layout& layout, Edge edge) {
  Runtime runtime(ranks, options);
  Block u = scrambled_block(runtime, layout);
  for (int step = 0; step < 7; ++step) u = mixed(u, edge);
  return fetch(u, {{}, block_shape}).get();
}

TEST(Waves, ChangeNoBitInCoreOrOutHoweverLateTheyAre) {
  int seed = 0;
  for (const Edge edge : {periodic, mirror}) {
    const auto expected = after_mixing(MPI_COMM_SELF, quiet(), {}, edge);
    // In the first layout, planes wrap round within a rank while the ghosts beside them are late.
    for (const Layout& layout : {Layout{.ranks = {1, 0, 0}}, Layout{}}) {
      for (const int tile_planes : {0, 0, 5}) {
        Options options = with_waves(++seed % 4 == 0 ? GiB : 8 * MiB);
        options.shuffle = seed;
        options.pass_launches = 1 + seed % 5;
        options.fuse = seed % 3 == 0 ? Fuse::off : Fuse::on;
        if (tile_planes > 0) options.tile_planes = tile_planes;
        if (tile_planes > 0 && edge == mirror) options.stream_axis = 1;
        EXPECT_TRUE(after_mixing(MPI_COMM_WORLD, options, layout, edge) == expected) << seed;
      }
    }
  }
}

struct Visits {
  std::vector<Box<3>> boxes;
  double seconds_to_first = 0;
  double exchange_seconds = 0;
};

/// Of the first of `steps` tile callbacks that read across periodic faces.
Visits visits_of(const Options& options, int steps, bool whole_rim) {
  Runtime runtime(MPI_COMM_WORLD, options);
  Block u = scrambled_block(runtime, {.ranks = {1, 0, 0}});
  Visits visits;
  const auto start = std::chrono::steady_clock::now();
  for (int step = 0; step < steps; ++step) {
    for_each_tile("visit", read(u, star<2>, periodic), write(u), past_faces(whole_rim),
                  [&visits, start, step](const Tile<3>& tile, auto /*from*/, auto /*to*/) {
                    if (step > 0) return;
                    const std::chrono::duration<double> passed =
                        std::chrono::steady_clock::now() - start;
                    if (visits.boxes.empty()) visits.seconds_to_first = passed.count();
                    visits.boxes.push_back(tile.box());
                  });
  }
  runtime.wait();
  visits.exchange_seconds = runtime.statistics().exchange_seconds;
  return visits;
}

TEST(Waves, LetAPassStartOnWholePlanesBeforeTheLastHasCome) {
  for (const bool streamed : {false, true}) {
    Options options = with_waves(64 * KiB);
    if (streamed) options.tile_planes = 4;
    const Visits visits = visits_of(options, 1, false);
    EXPECT_LT(visits.seconds_to_first, visits.exchange_seconds) << streamed;
    EXPECT_GT(visits.boxes.size(), 2U);
    for (const Box<3>& box : visits.boxes) {
      EXPECT_EQ(box.extent(1) * box.extent(2),
                visits.boxes[0].extent(1) * visits.boxes[0].extent(2));
    }
  }
}

TEST(Rims, AreSplitAtTheFacesUnlessACallbackDoesNotMind) {
  Options options = with_waves(GiB);
  options.tile_planes = 100;
  options.pass_launches = 2;
  const auto is_outside = [](const Box<3>& box) {
    return box.lo[0] < 0 || box.lo[1] < 0 || box.lo[2] < 0;
  };
  const std::vector<Box<3>> split = visits_of(options, 2, false).boxes;
  EXPECT_GE(split.size(), 3U);
  EXPECT_EQ(std::ranges::count_if(split, is_outside), 0);
  const std::vector<Box<3>> whole = visits_of(options, 2, true).boxes;
  EXPECT_EQ(whole.size(), 1U);
  EXPECT_EQ(std::ranges::count_if(whole, is_outside), 1);
}

TEST(Waves, DoNotOutliveARankThatFailsBetweenThem) {
  for (const bool streamed : {false, true}) {
    Options options = with_waves(MiB);
    if (streamed) options.tile_planes = 4;
    Runtime runtime(MPI_COMM_WORLD, options);
    Block u = scrambled_block(runtime, {.ranks = {1, 0, 0}});
    const bool fails = runtime.rank() == runtime.ranks() - 1;
    for_each_tile("fail", read(u, star<2>, periodic), write(u),
                  [fails](const Tile<3>&, auto, auto) {
                    if (fails) throw Error("on purpose");
                  });
    EXPECT_TRUE(throws<Error>("on purpose", [&] { runtime.wait(); }));
  }
}

}  // namespace
}  // namespace spillway::test
