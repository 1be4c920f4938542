// Properties of the plans of random chains, at a GPU's granularity too, with no device at all.

#include <gtest/gtest.h>

#include <map>

#include "plan/chains.hpp"
#include "plan/ghosts.hpp"
#include "plan/validate.hpp"
#include "spillway/error.hpp"
#include "support/dice.hpp"

namespace spillway::detail::plan {
namespace {

Operand some_read(test::Dice& dice, int input) {
  Stencil stencil;
  for (int axis = 0; axis < 3; ++axis) {
    stencil.reach.below[axis] = dice.between(0, 3);
    stencil.reach.above[axis] = dice.between(0, 3);
    const auto wall = [&] { return static_cast<Rule>(dice.between(1, 4)); };
    stencil.rules[axis] =
        dice.one_in(2) ? AxisRules{Rule::periodic, Rule::periodic} : AxisRules{wall(), wall()};
  }
  return {input, none, stencil};
}

void make_random_chain(test::Dice& dice, ChainMaker& maker) {
  const bool staggered = dice.one_in(4);
  std::vector<int> live(dice.between(2, 5));
  for (int& id : live) {
    id = maker.version();
    if (staggered) maker.chain.versions[id].extent[dice.between(0, 2)] += dice.between(0, 3);
  }
  for (int launches = dice.between(1, 25); launches > 0; --launches) {
    const int target = dice.between(0, static_cast<int>(live.size()) - 1);
    const bool in_place = !staggered && dice.one_in(3);
    std::vector<Operand> reads;
    for (int k = 0; k < std::ssize(live); ++k) {
      if (dice.one_in(2) && (!in_place || k != target)) reads.push_back(some_read(dice, live[k]));
    }
    live[target] = maker.compute(reads, in_place ? live[target] : none);
    maker.chain.launches.back().fills_edges = dice.one_in(5);
    if (!in_place && dice.one_in(4)) maker.chain.versions[live[target]].cell_bytes = 3;
    if (in_place) {
      maker.chain.versions[live[target]].cell_bytes =
          maker.chain.versions[maker.chain.launches.back().operands.back().input].cell_bytes;
    }
  }
  for (const int id : live) maker.chain.versions[id].held = dice.one_in(2);
}

/// What each rank expects from another is what that one sends, and together it is all it needs.
void check_moves(const Pass& pass) {
  using Key = std::tuple<int, int, std::int64_t, std::int64_t, std::int64_t, std::int64_t>;
  const auto key = [](const Move& m) {
    return Key{m.wave, m.version, m.box.volume(), m.box.lo[0], m.box.lo[1], m.shift[2]};
  };
  std::map<std::pair<int, int>, std::vector<Key>> sent;
  std::map<std::pair<int, int>, std::vector<Key>> expected;
  for (int rank = 0; rank < pass.partition().ranks(); ++rank) {
    std::vector<std::int64_t> cells(pass.versions.size());
    for (const Move& move : moves_from(pass, rank, 64)) sent[{rank, move.to}].push_back(key(move));
    for (const Move& move : moves_to(pass, rank, 64)) {
      if (move.from != rank) expected[{move.from, rank}].push_back(key(move));
      EXPECT_TRUE(covers(pass.needed(move.version, pass.partition().territory(rank)),
                         shift(move.box, move.shift)));
      cells[move.version] += move.box.volume();
    }
    for (int v = 0; v < std::ssize(cells); ++v) {
      EXPECT_EQ(cells[v], pass.versions[v].writer == none
                              ? pass.needed(v, pass.partition().territory(rank)).volume()
                              : 0);
    }
  }
  EXPECT_TRUE(sent == expected);
}

TEST(RandomPlans, FitTheirBudgetHaveNoHazardsAndAgreeOnGhosts) {
  std::array<int, 2> rings{};  // By axis.
  const int seeds = 25 * test::from_environment("SPILLWAY_TEST_SEEDS", 60);
  for (int seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    test::Dice dice(seed);
    const int across = dice.one_in(4) ? 6 : 400;
    const int ranks = dice.between(1, 12);
    ChainMaker maker({dice.between(1, dice.one_in(4) ? 6 : 300), dice.between(2, across),
                      dice.between(2, across)},
                     ranks);
    make_random_chain(dice, maker);
    Machine machine = large_gpu(dice.between(16, 200) * MiB);
    if (dice.one_in(2)) machine.granularity = 1;
    if (dice.one_in(2)) machine.tile_planes = dice.between(1, 9);
    if (dice.one_in(2)) machine.pass_launches = dice.between(1, across == 6 ? 4 : 25);
    if (dice.one_in(3)) machine.stream_axis = 1;
    std::vector<Pass> passes;
    while (passes.empty()) {
      try {
        passes = maker.passes(machine);
      } catch (const BudgetError&) {
        machine.device_bytes *= 2;
      }
    }
    for (const Pass& pass : passes) {
      check_moves(pass);
      for (int rank = 0; rank < ranks; ++rank) {
        const auto window = fit_window(
            pass, extents(pass.storage.box(maker.partition, maker.partition.territory(rank))),
            machine);
        if (!window) FAIL() << "rank " << rank << " has no window";
        EXPECT_LE(window->bytes(), machine.device_bytes);
        EXPECT_EQ(find_hazard(pass, *window, maker.partition.territory(rank)), std::nullopt);
        rings[pass.axis] += window->slots[0].ring ? 1 : 0;
      }
    }
  }
  EXPECT_GT(rings[0], 2 * seeds / 3);
  EXPECT_GT(rings[1], seeds / 3);
}

}  // namespace
}  // namespace spillway::detail::plan
