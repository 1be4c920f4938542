#include "spillway/options.hpp"

#include <gtest/gtest.h>

#include "spillway/error.hpp"
#include "support/errors.hpp"

namespace spillway {
namespace {

TEST(Sizes, AreReadAsPeopleWriteThem) {
  const auto bytes = [](const char* text) { return Budget::parse(text).bytes_of(1000); };
  EXPECT_EQ(bytes("512MiB"), 512 * MiB);
  EXPECT_EQ(bytes("2G"), 2 * GiB);
  EXPECT_EQ(bytes(" 1.5 GB\r\n"), 1'500'000'000U);
  EXPECT_EQ(bytes("64kib"), 64 * KiB);
  EXPECT_EQ(bytes("3Gi"), 3 * GiB);
  EXPECT_EQ(bytes("1e6"), 1'000'000U);
  EXPECT_EQ(bytes("80 %"), 800U);
  for (const char* bad : {"", "G", "-1G", "0", "1,5G", "2 gigs", "101%", "nan", "1e30", "1 2"}) {
    EXPECT_THROW(bytes(bad), UsageError) << bad;
  }
}

TEST(Sizes, AreWrittenWithThreeDigits) {
  EXPECT_EQ(format_bytes(0), "0 B");
  EXPECT_EQ(format_bytes(1023), "1023 B");
  EXPECT_EQ(format_bytes(1536 * MiB), "1.5 GiB");
  EXPECT_EQ(format_bytes(1000 * KiB - 1), "1000 KiB");
}

TEST(Options, TakeTheirFlagsAndLeaveTheRest) {
  std::vector<std::string> words{"program",      "--threads", "3",  "in",   "--force",
                                 "--device=CPU", "--mine",    "--", "--log"};
  std::vector<char*> argv;
  argv.reserve(words.size());
  for (std::string& word : words) argv.push_back(word.data());
  int argc = static_cast<int>(argv.size());
  Options options;
  options.take_flags(argc, argv.data());
  EXPECT_EQ(std::vector<std::string>(argv.begin(), argv.begin() + argc),
            (std::vector<std::string>{"program", "in", "--mine", "--", "--log"}));
  EXPECT_EQ(options.threads, 3);
  EXPECT_EQ(options.force, true);
  EXPECT_EQ(options.device, DeviceKind::cpu);
}

TEST(Options, ComeFromTheEnvironmentUnlessSet) {
  setenv("SPILLWAY_PASS_LAUNCHES", "7", 1);
  Options options;
  EXPECT_EQ(options.with_environment().pass_launches, 7);
  setenv("SPILLWAY_PASS_LAUNCHES", "many", 1);
  EXPECT_TRUE(test::throws<UsageError>("SPILLWAY_PASS_LAUNCHES: \"many\"",
                                       [&] { std::ignore = options.with_environment(); }));
  options.pass_launches = 2;
  EXPECT_EQ(options.with_environment().pass_launches, 2);
  unsetenv("SPILLWAY_PASS_LAUNCHES");
}

}  // namespace
}  // namespace spillway
