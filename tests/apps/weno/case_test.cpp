#include <gtest/gtest.h>

#include "apps/weno/tube.hpp"
#include "spillway/error.hpp"
#include "support/dice.hpp"
#include "support/errors.hpp"

namespace spillway::weno {
namespace {

std::string replaced(std::string text, const std::string& old, const std::string& with) {
  for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += with.size()) {
    text.replace(at, old.size(), with);
  }
  return text;
}

testing::AssertionResult refused(const std::string& text, const std::string& cause) {
  return test::throws<UsageError>(cause, [&] { std::ignore = parse_case(text, "case.yaml"); });
}

TEST(Case, ReadsTheSameHoweverItWasSaved) {
  const std::string crlf = replaced(tube, "\n", "\r\n");
  std::string utf16 = "\xFF\xFE";
  for (const char c : crlf) utf16 += {c, '\0'};
  for (const std::string& text :
       {"\xEF\xBB\xBF" + crlf, utf16, replaced(tube, " ", "\u00A0"), replaced(tube, "\n", "\r"),
        replaced(tube, "\n", " \t\n\n"), "---\n" + crlf + "...\r\n", crlf + "---\r\n",
        crlf.substr(0, crlf.size() - 2)}) {
    EXPECT_EQ(parse_case(text, "case.yaml").resolved, tube_with({}).resolved) << text;
  }
}

TEST(Case, AnExpressionThatYamlTakesForATagIsRefused) {
  const std::string density = "\"x < 0.5 ? 1 : 0.125\"";
  for (const char* value : {"!x + 1", "! x + 1", "!!x + 1", "!x", "&name !x + 1", "!(x)"}) {
    EXPECT_TRUE(refused(replaced(tube, density, value), "case.yaml:6: YAML reads")) << value;
  }
  EXPECT_TRUE(
      test::throws<UsageError>("as a tag", [] { tube_with({"initial.velocity=[!x + 1]"}); }));
  for (const char* value : {"\"! x + 1\"", "2 - ! x", "!!float 1"}) {
    EXPECT_EQ(parse_case(replaced(tube, density, value), "case.yaml").physics.grid.axes, 1)
        << value;
  }
}

TEST(Case, MergesGiveWayToOwnKeysAndToEarlierMerges) {
  const std::string start = replaced(tube, "initial:", "initial: &gas");
  const auto with_face = [&](const std::string& face) {
    return parse_case(replaced(start, "outflow", face), "case.yaml").identity;
  };
  EXPECT_EQ(with_face("{<<: [{<<: {pressure: 3}}, *gas], type: state, density: 2}"),
            with_face("{type: state, density: 2, velocity: [0], pressure: 3}"));
  EXPECT_TRUE(refused(replaced(start, "outflow", "{<<: 1}"), "<< merges a map"));
  EXPECT_TRUE(refused(replaced(start, "outflow", "&self {<<: *self}"), "limit"));
  std::string doubling = "a0: &a0 {}\n";
  for (int n = 1; n < 10; ++n) {
    const std::string last = "*a" + std::to_string(n - 1) + ',';
    doubling += replaced("aN: &aN {<<: [", "N", std::to_string(n));
    for (int copy = 0; copy < 50; ++copy) doubling += last;
    doubling += "]}\n";
  }
  EXPECT_TRUE(refused(doubling, "past the limit of 20000 values"));
}

TEST(Case, ErrorsNameTheLineTheKeyAndTheNearestName) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"order", "odrer",
       R"(case.yaml:4: scheme.odrer: unknown key "odrer"; the nearest is "order")"},
      {"boundary", "Boundaries",
       R"(case.yaml:9: Boundaries: unknown key "Boundaries"; the nearest is "boundary")"},
      {"viscosity", "visc", R"(the nearest is "viscosity")"},
      {"outflow", "no_slip",
       R"(case.yaml:9: boundary.x: unknown value "no_slip"; the nearest is "no-slip")"},
      {"{x: outflow}", "{x: outflow, y: slip}", R"(unknown key "y")"},
      {"{x: outflow}", "{}", R"(case.yaml:9: boundary: the key "x" is missing)"},
      {"outflow", "[periodic, slip]", "periodic on both faces or on neither"},
      {"outflow", "{if: t < 1, then: periodic, else: slip}", "cannot be periodic in part"},
      {"outflow", "{type: no-slip, velocity: [1]}", "its x component must be 0"},
      {"outflow", "{type: slip, temperature: 1}", R"(unknown key "temperature")"},
      {"outflow", "state", "a state needs values"},
      {"[400]", "400",
       R"(case.yaml:2: grid.cells: expected a list of one to three counts, as in [400, 100], but found "400")"},
      {"[400]", "[0]", "grid.cells[0]: expected a whole number from 1"},
      {"[400]", "[2.5]", "expected a whole number"},
      {"[400]", "[4, 4]", "grid.lower: expected a list of 2"},
      {"upper: [1]", "upper: [0]", "it must be above 0"},
      {"0.71", "0,71", "quotes round a value with a comma"},
      {"1.4", "1", "gas.gamma: it must be above 1"},
      {"1.4", "gamma", "depends on itself"},
      {"order: 5", "order: 4", "it must be 3, 5, 7 or 9"},
      {"cfl: 0.5", "cfl: [1]", "case.yaml:4: scheme.cfl: expected a number, but found a list of 1"},
      {"cfl: 0.5", "cfl: x", "cannot depend on x"},
      {"cfl: 0.5", "cfl: 1/0", "is not a finite number"},
      {"cfl: 0.5", "cfl: 0.5, cfl: 1", "given twice"},
      {"[0]\n", "[sine(x)]\n",
       "case.yaml:7: initial.velocity[0]: expected a number or an expression, but at character 1"},
      {"\"x < 0.5 ? 1 : 0.1\"", "x < 0.5 ? 1 : 0.1", "case.yaml:8: this is not YAML"},
      {"\"x < 0.5 ? 1 : 0.1\"", "",
       "case.yaml:8: initial.pressure: expected a number or an expression, but found nothing"},
      {"velocity: [0]", "temperature: 1", "exactly two of density, pressure and temperature"},
      {"{end: 0.2}", "{dt: 1}", R"(time: the key "end" is missing)"},
      {"{end: 0.2}", "{end: 0.2}\n---\ntime: {end: 1}",
       "case.yaml:11: there is more after the end"},
      {"# A shock tube", "constants: {pi: 3}", "case.yaml:1: constants.pi: a constant's name"},
      {"# A shock tube", "constants: {gamma: 5/3}", "the gas has a gamma of 1.4"},
      {"# A shock tube", "constants: {a: b, b: a}", "depends on itself"},
      {"# A shock tube", "output: {times: [0.2, 0.1]}", "output.times[1]: it must be above 0.2"}};
  for (const auto& [old, with, cause] : cases) {
    EXPECT_TRUE(refused(replaced(tube, old, with), cause)) << with;
    EXPECT_TRUE(refused("\xEF\xBB\xBF" + replaced(replaced(tube, old, with), "\n", "\r\n"), cause))
        << with;
  }
  EXPECT_TRUE(refused("# Nothing\n", "the case is empty"));
}

TEST(Case, OverridesSetAddAndRemoveValues) {
  const Case flow = tube_with({"scheme.order = 7", "grid.cells[0]=2*n", "constants.n=m + 1",
                               "constants.m=4", "initial.density=x < 0 ? 1 : 2",
                               "boundary.x=[slip, No-Slip]", "time.steps=3", "time.end="});
  EXPECT_EQ(flow.physics.scheme.order, 7);
  EXPECT_EQ(flow.physics.grid.cells[0], 10);
  EXPECT_EQ(evaluate(flow.initial.first.expression, flow.physics.code.data(), {1, 0, 0, 0}), 2);
  EXPECT_EQ(flow.physics.rules[flow.physics.faces[0][1]].kind, FaceRule::Kind::no_slip);
  EXPECT_FALSE(flow.time.end);
  for (const auto& each : std::vector<std::pair<std::string, std::string>>{
           {"schme.order=7", R"(--set: schme: unknown key "schme"; the nearest is "scheme")"},
           {"scheme.order", "write it as in scheme.order=7"},
           {"grid.cells.1=4", "is a list of 1"},
           {"grid.cells=[4", "--set: this is not YAML"},
           {"time.ende=", "no such key"}}) {
    EXPECT_TRUE(test::throws<UsageError>(each.second, [&] { tube_with({each.first}); }));
  }
}

TEST(Case, RefusesWhatWouldGrowWithoutBound) {
  EXPECT_TRUE(refused("grid: " + std::string(100'000, '['), "nested past the limit of 24"));
  EXPECT_TRUE(refused("grid: &a {cells: *a}", "nested past the limit of 24"));
  std::string aliases = "a0: &a0 [1, 1]\n";
  std::string constants = std::string(tube) + "constants:\n  a0: x\n";
  for (int i = 1; i < 23; ++i) {
    const auto numbered = [&](const std::string& line) {
      return replaced(replaced(line, "N", std::to_string(i)), "M", std::to_string(i - 1));
    };
    aliases += numbered("aN: &aN [*aM, *aM, *aM]\n");
    constants += numbered("  aN: aM + aM\n");
  }
  EXPECT_TRUE(refused(aliases, "past the limit of 20000 values"));
  EXPECT_TRUE(refused(constants, "past the limit of 4096 operations"));
}

TEST(Case, SurvivesFuzzing) {
  const std::string alphabet = "{}[],:&*!|>'\"#-? \n\t0x.%@\\\xE2";
  test::Dice dice(2);
  int accepted = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string text = tube;
    for (auto edits = dice.between(1, 3); edits > 0; --edits) {
      text.replace(dice.between(0, std::ssize(text) - 1), dice.between(0, 3), dice.between(0, 2),
                   alphabet[dice.between(0, std::ssize(alphabet) - 1)]);
    }
    try {
      const std::string resolved = parse_case(text, "case.yaml").resolved;
      ASSERT_EQ(parse_case(resolved, "again.yaml").resolved, resolved) << text;
      ++accepted;
    } catch (const UsageError& error) {
      ASSERT_TRUE(std::string(error.what()).starts_with("case.yaml:")) << text << error.what();
    }
  }
  EXPECT_GT(accepted, 30);
}

}  // namespace
}  // namespace spillway::weno
