#include <gtest/gtest.h>

#include "spillway/spillway.hpp"
#include "support/errors.hpp"
#include "support/world.hpp"

namespace spillway::test {
namespace {

using Line = Array<int, 1>;
using Call = std::function<void()>;

constexpr const char* refusal = "from one of its own callbacks";

Line read_by(Runtime& runtime, const Call& call) {
  return load_with<int>(runtime, Shape<1>{64}, [call](const Box<1>& box, int* cells) {
    call();
    std::fill_n(cells, box.volume(), 1);
  });
}

/// Ways to have the runtime make a call of ours.
std::vector<std::function<void(Runtime&, const Call&)>> callers() {
  return {
      [](Runtime& runtime, const Call& call) { std::ignore = sum(read_by(runtime, call)).get(); },
      [](Runtime& runtime, const Call& call) {
        std::array<int, 64> cells{};
        export_to(Local(cells.data(), Box<1>{{0}, {64}}), read_by(runtime, call));
      },
      [](Runtime& runtime, const Call& call) {
        Line u(runtime, {64});
        for_each_tile("tile", write(u), [call](const Tile<1>&, View<int, 1>) { call(); });
        runtime.wait();
      },
      [](Runtime& runtime, const Call& call) {
        runtime.on_progress([call](double) { call(); });
        std::ignore = sum(Line(runtime, {64})).get();
      },
      [](Runtime& runtime, const Call& call) {
        run_batches(runtime, "batches", [&](std::size_t) {
          call();
          return std::unique_ptr<Batch>();
        });
      }};
}

TEST(Callbacks, ThatCallTheRuntimeEndInAUsageErrorOnEveryRank) {
  for (const auto& caller : callers()) {
    Runtime runtime(MPI_COMM_WORLD, quiet());
    const Line other(runtime, {8});
    EXPECT_TRUE(throws<UsageError>(refusal, [&] {
      caller(runtime, [&] {
        if (runtime.rank() == 0) std::ignore = sum(other).get();
      });
    }));
  }
}

TEST(Callbacks, AreRefusedEveryCollectiveCallAndMayGoOn) {
  for (const auto& caller : callers()) {
    Runtime runtime(MPI_COMM_WORLD, quiet());
    const Line other(runtime, {8});
    const Future<std::int64_t> done = sum(other);
    runtime.wait();
    const std::vector<Call> calls{[&] { runtime.wait(); },
                                  [&] { std::ignore = runtime.any(true); },
                                  [&] { std::ignore = runtime.gather("text"); },
                                  [&] { std::ignore = runtime.statistics(); },
                                  [&] { runtime.agree([] {}); },
                                  [&] { std::ignore = Line(runtime, {8}); },
                                  [&] { save(other, shared_folder() / "other.npy"); },
                                  [&] { std::ignore = Checkpoints(runtime, shared_folder(), ""); }};
    caller(runtime, [&] {
      for (const Call& call : calls) EXPECT_TRUE(throws<UsageError>(refusal, call));
      EXPECT_EQ(done.get(), 0);
    });
    runtime.on_progress({});
    EXPECT_EQ(sum(other).get(), 0);
  }
}

}  // namespace
}  // namespace spillway::test
