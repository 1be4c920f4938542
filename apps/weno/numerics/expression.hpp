#pragma once

// Expressions of the case file, compiled for a stack machine that kernels run.

#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "spillway/kernel.hpp"

namespace spillway::weno {

/// x, y, z and t.
using Point = std::array<double, 4>;

/// Those, then the density, the velocity, the pressure and the temperature, and last the s of a
/// stretched axis.
using Variables = std::array<double, 11>;

inline constexpr int max_stack = 64;

// clang-format off
enum class Op : std::uint8_t {
  number, variable,
  negate, logical_not, sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, exp, log, log10, sqrt,
  abs, floor, ceil, sign, erf, look_up,
  add, subtract, multiply, divide, power, atan2, hypot, mod, min, max, scramble,
  less, less_equal, greater, greater_equal, equal, not_equal, logical_and, logical_or,
  choose,
};
// clang-format on

SPILLWAY_HOST_DEVICE constexpr int operands_of(Op op) {
  if (op < Op::negate) return 0;
  if (op < Op::add) return 1;
  return op < Op::choose ? 2 : 3;
}

/// A `look_up` has a table of `number` rows, as pairs of numbers from `variable` in the case's
/// code.
struct Instruction {
  Op op;
  int variable = 0;
  double number = 0;
};

/// `count` instructions from `first` in the case's code; or, if there are none, a constant.
struct Expression {
  double constant = 0;
  int first = 0;
  int count = 0;

  [[nodiscard]] SPILLWAY_HOST_DEVICE bool is_zero() const { return count == 0 && constant == 0; }
};

/// A number from -1 to 1 that looks unrelated to `a` and `b`, by the finaliser of SplitMix64.
SPILLWAY_HOST_DEVICE inline double scramble(double a, double b) {
  std::uint64_t mixed = 0;
  for (const double number : {a + 0.0, b + 0.0}) {  // Zero has one sign then.
    std::uint64_t bits = 0;
    std::memcpy(&bits, &number, sizeof(bits));
    mixed = (mixed ^ bits) + 0x9E3779B97F4A7C15U;
    mixed = (mixed ^ (mixed >> 30U)) * 0xBF58476D1CE4E5B9U;
    mixed = (mixed ^ (mixed >> 27U)) * 0x94D049BB133111EBU;
    mixed ^= mixed >> 31U;
  }
  return static_cast<double>(mixed >> 11U) * 0x1p-52 - 1;
}

/// Linear between the rows, whose first numbers rise, and level beyond the ends.
SPILLWAY_HOST_DEVICE inline double look_up(const Instruction* table, std::int64_t rows, double at) {
  std::int64_t low = 0;
  for (std::int64_t high = rows - 1; high - low > 1;) {
    const std::int64_t middle = (low + high) / 2;
    (table[2 * middle].number <= at ? low : high) = middle;
  }
  const Instruction* row = table + 2 * low;
  const double share = (at - row[0].number) / (row[2].number - row[0].number);
  if (share >= 1) return row[3].number;
  return row[1].number + (share < 0 ? 0 : share) * (row[3].number - row[1].number);
}

SPILLWAY_HOST_DEVICE inline double apply(Op op, double a, double b, double c) {
  switch (op) {
    case Op::negate: return -a;
    case Op::logical_not: return a == 0 ? 1 : 0;
    case Op::sin: return std::sin(a);
    case Op::cos: return std::cos(a);
    case Op::tan: return std::tan(a);
    case Op::asin: return std::asin(a);
    case Op::acos: return std::acos(a);
    case Op::atan: return std::atan(a);
    case Op::sinh: return std::sinh(a);
    case Op::cosh: return std::cosh(a);
    case Op::tanh: return std::tanh(a);
    case Op::exp: return std::exp(a);
    case Op::log: return std::log(a);
    case Op::log10: return std::log10(a);
    case Op::sqrt: return std::sqrt(a);
    case Op::abs: return std::fabs(a);
    case Op::floor: return std::floor(a);
    case Op::ceil: return std::ceil(a);
    case Op::sign: return std::fabs(a) > 0 ? std::copysign(1.0, a) : a;
    case Op::erf: return std::erf(a);
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::divide: return a / b;
    case Op::power: return b == 2 ? a * a : std::pow(a, b);
    case Op::atan2: return std::atan2(a, b);
    case Op::hypot: return std::hypot(a, b);
    case Op::mod: return a - b * std::floor(a / b);
    case Op::min: return a < b || std::isnan(a) ? a : b;
    case Op::max: return a > b || std::isnan(a) ? a : b;
    case Op::scramble: return scramble(a, b);
    case Op::less: return a < b ? 1 : 0;
    case Op::less_equal: return a <= b ? 1 : 0;
    case Op::greater: return a > b ? 1 : 0;
    case Op::greater_equal: return a >= b ? 1 : 0;
    case Op::equal: return a == b ? 1 : 0;
    case Op::not_equal: return a != b ? 1 : 0;
    case Op::logical_and: return a != 0 && b != 0 ? 1 : 0;
    case Op::logical_or: return a != 0 || b != 0 ? 1 : 0;
    default: return a != 0 ? b : c;
  }
}

/// Out of line, since it holds most of the maths library.
[[gnu::noinline]] SPILLWAY_HOST_DEVICE inline double interpret(const Instruction* code, int first,
                                                               int count, const double* variables) {
  double stack[max_stack];
  int size = 0;
  double top = 0;
  for (const Instruction* at = code + first; at != code + first + count; ++at) {
    const int operands = operands_of(at->op);
    if (operands == 0) {
      stack[size++] = top;
      top = at->op == Op::number ? at->number : variables[at->variable];
      continue;
    }
    if (at->op == Op::look_up) {
      top = look_up(code + at->variable, static_cast<std::int64_t>(at->number), top);
      continue;
    }
    size -= operands - 1;
    // NOLINTBEGIN(clang-analyzer-*): the parser emits no instruction before its operands.
    top =
        apply(at->op, operands > 1 ? stack[size] : top, operands > 2 ? stack[size + 1] : top, top);
    // NOLINTEND(clang-analyzer-*)
  }
  return top;
}

/// `values` is a `Point`, or `Variables` if the expression may use more.
template <class Values = Point>
SPILLWAY_HOST_DEVICE double evaluate(const Expression& expression, const Instruction* code,
                                     const Values& values) {
  if (expression.count == 0) return expression.constant;
  return interpret(code, expression.first, expression.count, values.data());
}

}  // namespace spillway::weno
