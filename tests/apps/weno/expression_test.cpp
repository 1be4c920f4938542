#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "support/dice.hpp"
#include "support/errors.hpp"
#include "weno/case/parser.hpp"

namespace spillway::weno {
namespace {

constexpr Point here{0.3, -2, 5, 0.7};

double value_of(const std::string& text) {
  const Code code = compile(text);
  return interpret(code.data(), 0, static_cast<int>(code.size()), here.data());
}

std::string repeated(const std::string& part, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += part;
  return text;
}

TEST(Expression, BindsAsMathematicsDoes) {
  const auto [x, y, z, t] = here;
  const std::vector<std::pair<std::string, double>> cases = {
      {"1 + 2 * 3", 7},
      {"z - y - 1", 6},
      {"z / y / 2", -1.25},
      {"-y^2", -4},
      {"2^3^2", 512},
      {"2**-y", 4},
      {"1/2", 0.5},
      {".5e1 + 1.", 6},
      {"x < 1 ? y : z", y},
      {"0 ? 1 : 0 ? 2 : z", z},
      {"1 ? 0 ? 1 : y : 3", y},
      {"x < 1 && y > 0 || !0", 1},
      {"y <= -2", 1},
      {"y != -2", 0},
      {"1 + (z >= 6) + (t == 0.7)", 2},
      {"min(z, x, t) + max(y, 1)", x + 1},
      {"mod(y, 3)", 1},
      {"y < 0 ? 1 : sqrt(y)", 1},
      {"sign(y) + sign(0) + floor(-x) + ceil(x) + abs(y)", 1},
      {"\tpi\r\n", std::numbers::pi},
      {"atan2(y, x)", std::atan2(y, x)},
      {"pow(z, x)", std::pow(z, x)},
      {"sin(x) + 2 * cos(x) + 4 * tan(x)", std::sin(x) + 2 * std::cos(x) + 4 * std::tan(x)},
      {"asin(x) + 2 * acos(x) + 4 * atan(x)", std::asin(x) + 2 * std::acos(x) + 4 * std::atan(x)},
      {"sinh(x) + 2 * cosh(x) + 4 * tanh(x)", std::sinh(x) + 2 * std::cosh(x) + 4 * std::tanh(x)},
      {"exp(x) + 2 * log(x) + 4 * log10(x)", std::exp(x) + 2 * std::log(x) + 4 * std::log10(x)},
      {"erf(x) + 2 * sqrt(x) + hypot(y, z)", std::erf(x) + 2 * std::sqrt(x) + std::hypot(y, z)}};
  for (const auto& [text, expected] : cases) EXPECT_DOUBLE_EQ(value_of(text), expected) << text;
}

TEST(Expression, NamesWhatIsWrongAndWhere) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"2 * sinn(x)",
       R"~(character 5 of "2 * sinn(x)": unknown function "sinn"; the nearest is "sin")~"},
      {"PI", R"(the nearest is "pi")"},
      {"2x", R"(found "x" where an operator)"},
      {"(1 + x", "it ends where \")\" should be"},
      {"", "it ends where a number"},
      {"x < 1 ? 2", R"(where ":" should be)"},
      {"0 < x < 1", "cannot be chained"},
      {"1,5", R"(found ",")"},
      {"1 − x", R"(found "−")"},
      {"1e999", "out of range"},
      {"atan2(1)", "takes two values"},
      {"sin(1, 2)", "takes one value"}};
  for (const auto& each : cases) {
    EXPECT_TRUE(test::throws<BadExpression>(each.second, [&] { value_of(each.first); }))
        << each.first;
  }
}

TEST(Expression, RefusesDepthAndLengthPastItsLimits) {
  EXPECT_EQ(value_of(repeated("(", max_nesting) + 'z' + repeated(")", max_nesting)), 5);
  for (const char* opening : {"(", "-", "!", "+", "sin(", "x^", "x?", "max(1,"}) {
    EXPECT_TRUE(test::throws<BadExpression>("nested past the limit of 32", [&] {
      value_of(repeated(opening, 100'000));
    })) << opening;
  }
  EXPECT_TRUE(
      test::throws<BadExpression>("past the limit", [] { value_of(repeated("x?1:", 100'000)); }));
  EXPECT_TRUE(
      test::throws<BadExpression>("4096 operations", [] { value_of(repeated("x+", 5000) + 'x'); }));
  EXPECT_TRUE(test::throws<BadExpression>(
      "64 values", [] { value_of(repeated("x<x+x*(", 30) + 'x' + repeated(")", 30)); }));
}

/// Random tokens either give a clean error, or code whose value is that of the same text with its
/// variables written out, which the parser folds without the stack machine.
TEST(Expression, SurvivesFuzzing) {
  const std::vector<std::string> operands = {"x", "y", "2", "0",    "1e308", "pi",
                                             "(", "-", "!", "sin(", "max(",  "mod("};
  const std::vector<std::string> operators = {
      "+", "-", "*", "/", "^", "<", "==", "&&", "||", "?", ":", ",", ")", ")"};
  test::Dice dice(1);
  int accepted = 0;
  for (int round = 0; round < 60'000; ++round) {
    std::string text;
    std::string constant;
    bool after_operand = false;
    for (auto length = dice.between(1, 12); length > 0; --length) {
      const auto& tokens = after_operand ? operators : operands;
      std::string token = tokens[dice.between(0, std::ssize(tokens) - 1)];
      after_operand = token == ")" || std::isalnum(token.back()) != 0;
      if (dice.between(0, 30) == 0) token.assign(1, static_cast<char>(dice.between(0, 255)));
      text += token + ' ';
      constant += (token == "x" ? "0.3" : (token == "y" ? "(-2)" : token)) + ' ';
    }
    try {
      const double value = value_of(text);
      const double folded = value_of(constant);
      ASSERT_TRUE(value == folded || (std::isnan(value) && std::isnan(folded))) << text;
      ++accepted;
    } catch (const BadExpression& error) {
      ASSERT_TRUE(std::string(error.what()).starts_with("at character ")) << text;
    }
  }
  EXPECT_GT(accepted, 3000);
}

}  // namespace
}  // namespace spillway::weno
