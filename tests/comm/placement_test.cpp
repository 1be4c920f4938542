#include "comm/placement.hpp"

#include <gtest/gtest.h>

#include <map>

#include "support/folder.hpp"

namespace spillway::detail {
namespace {

/// Each letter is a GPU. A to D are near cores 0 to 7, and the others near 8 to 15.
Sight seeing(const std::string& letters, const std::string& cores = "0-15") {
  Sight sight{parse_cores(cores), {}};
  for (const char letter : letters)
    sight.gpus.push_back({{letter}, parse_cores(letter <= 'D' ? "0-7" : "8-15")});
  return sight;
}

/// The letter of each rank's GPU.
std::string chosen(const std::vector<Sight>& ranks) {
  std::string letters;
  for (const Placement& place : place_ranks(ranks)) {
    letters += place.gpu < 0 ? "-" : ranks[letters.size()].gpus[place.gpu].uuid;
  }
  return letters;
}

TEST(Placement, GpusPerTaskUnderSrunShowsEachRankItsOwnAsNumberZero) {
  const std::vector ranks{seeing("A"), seeing("B")};
  EXPECT_EQ(chosen(ranks), "AB");
  EXPECT_EQ(place_ranks(ranks)[1].gpu, 0);
  EXPECT_EQ(place_ranks(ranks)[1].sharers, 1);
}

TEST(Placement, GresUnderEitherLauncherShowsAllToAll) {
  EXPECT_EQ(chosen({seeing("AB"), seeing("AB")}), "AB");
  EXPECT_EQ(chosen(std::vector(8, seeing("ABCDEFGH"))), "ABCDEFGH");
}

TEST(Placement, GpusPerTaskUnderMpirunShowsAllTheSameOneAndGetsAdvice) {
  const std::vector ranks{seeing("A"), seeing("A")};
  EXPECT_EQ(chosen(ranks), "AA");
  EXPECT_EQ(place_ranks(ranks)[0].sharers, 2);
  EXPECT_TRUE(sharing_advice(2, 1, true, true)
                  .starts_with("Ask Slurm for --gpus-per-node=2, since mpirun"));
  EXPECT_TRUE(sharing_advice(8, 4, false, true).starts_with("Pass --map-by ppr:4:node"));
}

TEST(Placement, ARankGivesWayToOneThatHasNoOtherChoice) {
  EXPECT_EQ(chosen({seeing("AB"), seeing("A")}), "BA");
  EXPECT_EQ(chosen({seeing("AB"), seeing("BC"), seeing("A")}), "BCA");
  EXPECT_EQ(chosen({seeing("BA"), seeing("BA")}), "BA");
}

TEST(Placement, MoreRanksThanGpusShareThemEvenly) {
  std::map<char, int> users;
  for (const char letter : chosen(std::vector(7, seeing("ABC")))) ++users[letter];
  EXPECT_EQ(users, (std::map<char, int>{{'A', 3}, {'B', 2}, {'C', 2}}));
}

TEST(Placement, BoundRanksTakeTheGpusOfTheirSocket) {
  EXPECT_EQ(chosen({seeing("ABEF", "8-11"), seeing("ABEF", "0-3"), seeing("ABEF", "12-15"),
                    seeing("ABEF", "4-7")}),
            "EAFB");
  // A far GPU is better than a shared one, and the rank keeps the cores that it was given.
  const std::vector crowded{seeing("AE", "0-3"), seeing("AE", "4-7")};
  EXPECT_EQ(chosen(crowded), "AE");
  EXPECT_EQ(describe(place_ranks(crowded)[1].cores), "4-7");
}

TEST(Placement, UnboundRanksKeepTheirThreadsNearTheirGpu) {
  const auto places = place_ranks(std::vector(2, seeing("AE")));
  EXPECT_EQ(describe(places[0].cores), "0-7");
  EXPECT_EQ(describe(places[1].cores), "8-15");
}

TEST(Placement, AHostCodesChoiceStandsAndARankMayHaveNoGpu) {
  Sight decided = seeing("AB");
  decided.given = 0;
  EXPECT_EQ(chosen({seeing("AB"), decided, seeing("")}), "BA-");
}

TEST(Placement, LocalityComesFromThePciDevicesFolder) {
  const test::Folder root;
  const auto device = root.path / "sys/bus/pci/devices/0000:3b:00.0";
  test::write_file(device / "local_cpus", "0000000f,0000000f\n");
  EXPECT_EQ(describe(cores_near("0000:3B:00.0", root.path)), "0-3,32-35");
  EXPECT_TRUE(cores_near("0000:00:01.0", root.path).none());
}

}  // namespace
}  // namespace spillway::detail
