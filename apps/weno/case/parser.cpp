#include "weno/case/parser.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <numbers>
#include <optional>
#include <span>

namespace spillway::weno {
namespace {

struct Symbol {
  std::string_view text;
  Op op;
};

constexpr auto functions = std::to_array<Symbol>(
    {{"sin", Op::sin},     {"cos", Op::cos},   {"tan", Op::tan},     {"asin", Op::asin},
     {"acos", Op::acos},   {"atan", Op::atan}, {"sinh", Op::sinh},   {"cosh", Op::cosh},
     {"tanh", Op::tanh},   {"exp", Op::exp},   {"log", Op::log},     {"log10", Op::log10},
     {"sqrt", Op::sqrt},   {"abs", Op::abs},   {"floor", Op::floor}, {"ceil", Op::ceil},
     {"sign", Op::sign},   {"erf", Op::erf},   {"pow", Op::power},   {"atan2", Op::atan2},
     {"hypot", Op::hypot}, {"mod", Op::mod},   {"min", Op::min},     {"max", Op::max}});

// From the loosest to the tightest. An operator stands before those that it starts with.
constexpr std::array<Symbol, 1> alternatives{{{"||", Op::logical_or}}};
constexpr std::array<Symbol, 1> conditions{{{"&&", Op::logical_and}}};
constexpr auto comparisons = std::to_array<Symbol>({{"<=", Op::less_equal},
                                                    {">=", Op::greater_equal},
                                                    {"==", Op::equal},
                                                    {"!=", Op::not_equal},
                                                    {"<", Op::less},
                                                    {">", Op::greater}});
constexpr auto sums = std::to_array<Symbol>({{"+", Op::add}, {"-", Op::subtract}});
constexpr auto products = std::to_array<Symbol>({{"*", Op::multiply}, {"/", Op::divide}});
constexpr std::array<std::span<const Symbol>, 5> levels{alternatives, conditions, comparisons, sums,
                                                        products};

constexpr std::array<std::string_view, 5> built_in{"x", "y", "z", "t", "pi"};

/// The other `Variables`, and their places. Three have a second name.
constexpr auto variables = std::to_array<std::pair<std::string_view, int>>({{"density", 4},
                                                                            {"u", 5},
                                                                            {"v", 6},
                                                                            {"w", 7},
                                                                            {"pressure", 8},
                                                                            {"temperature", 9},
                                                                            {"s", 10},
                                                                            {"rho", 4},
                                                                            {"p", 8},
                                                                            {"T", 9}});

bool is_digit(unsigned char c) { return c >= '0' && c <= '9'; }
bool is_name_part(unsigned char c) { return c < 128 && (std::isalnum(c) != 0 || c == '_'); }

// NOLINTBEGIN(misc-no-recursion): `nested` bounds the depth.
class Parser {
 public:
  Parser(std::string_view text, const Scope& scope, Sees kind)
      : text_(text), scope_(&scope), kind_(kind) {}

  Code run() && {
    choice();
    if (!ended()) throw unexpected("an operator");
    return std::move(code_);
  }

 private:
  [[nodiscard]] BadExpression error(const std::string& what) const {
    return BadExpression{"at character " + std::to_string(at_ + 1) + " of " + in_quotes(text_) +
                         ": " + what};
  }

  [[nodiscard]] BadExpression unexpected(const std::string& wanted) {
    if (ended()) return error("it ends where " + wanted + " should be");
    std::size_t length = 1;
    const auto continues = [&](unsigned char c) {
      return (c & 0xC0) == 0x80 || (is_name_part(c) && is_name_part(text_[at_]));
    };
    while (at_ + length < text_.size() && continues(text_[at_ + length])) ++length;
    return error("found " + in_quotes(text_.substr(at_, length)) + " where " + wanted +
                 " should be");
  }

  /// Skips blanks first.
  bool ended() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    return at_ == text_.size();
  }

  bool take(std::string_view symbol) {
    if (ended() || !text_.substr(at_).starts_with(symbol)) return false;
    at_ += symbol.size();
    return true;
  }

  std::optional<Op> take_one(std::span<const Symbol> symbols) {
    for (const Symbol& symbol : symbols) {
      if (take(symbol.text)) return symbol.op;
    }
    return std::nullopt;
  }

  void expect(std::string_view symbol) {
    if (!take(symbol)) throw unexpected(in_quotes(symbol));
  }

  void emit(Instruction instruction) {
    const int count = operands_of(instruction.op);
    stack_ += 1 - count;
    const auto operands = std::span(code_).last(count);
    if (count > 0 && instruction.op != Op::look_up &&
        std::ranges::count(operands, Op::number, &Instruction::op) == count) {
      instruction = {Op::number, 0,
                     apply(instruction.op, operands[0].number,
                           operands[std::min(1, count - 1)].number, operands.back().number)};
      code_.resize(code_.size() - count);
    }
    code_.push_back(instruction);
    if (code_.size() > max_instructions || stack_ > max_stack) {
      throw error("with its constants written out, it is past the limit of " +
                  std::to_string(max_instructions) + " operations, or of " +
                  std::to_string(max_stack) + " values that wait for one");
    }
  }

  void nested(void (Parser::*part)()) {
    if (++depth_ > max_nesting) {
      throw error("it is nested past the limit of " + std::to_string(max_nesting) + " levels");
    }
    (this->*part)();
    --depth_;
  }

  void choice() {
    binary(0);
    if (!take("?")) return;
    nested(&Parser::choice);
    expect(":");
    nested(&Parser::choice);
    emit({Op::choose});
  }

  void binary(std::size_t level) {
    if (level == levels.size()) return unary();
    binary(level + 1);
    for (int count = 0; const auto op = take_one(levels[level]); ++count) {
      if (count > 0 && levels[level].data() == comparisons.data()) {
        throw error("comparisons cannot be chained; write a < b && b < c");
      }
      binary(level + 1);
      emit({*op});
    }
  }

  /// A power binds tighter than the sign before it, and groups from the right.
  void unary() {
    if (take("+")) return nested(&Parser::unary);
    constexpr auto prefixes = std::to_array<Symbol>({{"-", Op::negate}, {"!", Op::logical_not}});
    if (const auto op = take_one(prefixes)) {
      nested(&Parser::unary);
      return emit({*op});
    }
    operand();
    if (take("^") || take("**")) {
      nested(&Parser::unary);
      emit({Op::power});
    }
  }

  void operand() {
    if (take("(")) {
      nested(&Parser::choice);
      return expect(")");
    }
    if (!ended() && (is_digit(text_[at_]) || text_[at_] == '.')) return number();
    const std::size_t start = at_;
    while (at_ < text_.size() && is_name_part(text_[at_])) ++at_;
    if (at_ == start) throw unexpected("a number or a name");
    const std::string name(text_.substr(start, at_ - start));
    const auto* function = std::ranges::find(functions, name, &Symbol::text);
    if (function != functions.end()) return call(*function);
    if (const auto* known = std::ranges::find(built_in, name); known != built_in.end()) {
      if (name == "pi") return emit({Op::number, 0, std::numbers::pi});
      return emit({Op::variable, static_cast<int>(known - built_in.begin())});
    }
    if (std::ranges::count(scope_->names, name) > 0) {
      for (const Instruction& instruction : scope_->code_of(name)) emit(instruction);
      return;
    }
    if (name == "noise") return noise();
    for (const auto& [text, variable] : variables) {
      if (name == text && sees(kind_, variable)) return emit({Op::variable, variable});
    }
    throw unknown_name(name, start);
  }

  /// Of a seed and more values, or else of the seed, the place and the time.
  void noise() {
    expect("(");
    nested(&Parser::choice);
    bool keyed = false;
    for (; take(","); keyed = true) {
      nested(&Parser::choice);
      emit({Op::scramble});
    }
    for (int variable = 0; !keyed && variable < 4; ++variable) {
      emit({Op::variable, variable});
      emit({Op::scramble});
    }
    expect(")");
  }

  [[nodiscard]] BadExpression unknown_name(const std::string& name, std::size_t start) {
    const bool called = take("(");
    at_ = start;
    Names valid = called ? Names{} : scope_->names;
    if (called) {
      for (const Symbol& function : functions) valid.emplace_back(function.text);
      valid.emplace_back("noise");
    } else {
      valid.insert(valid.end(), built_in.begin(), built_in.end());
      for (const auto& [text, variable] : variables) {
        if (sees(kind_, variable)) valid.emplace_back(text);
      }
    }
    return error(unknown(called ? "function" : "name", name, valid));
  }

  void number() {
    double value = 0;
    const auto [end, failure] = std::from_chars(&text_[at_], text_.data() + text_.size(), value);
    if (failure == std::errc::result_out_of_range) throw error("the number is out of range");
    if (failure != std::errc{}) throw unexpected("a number or a name");
    at_ = end - text_.data();
    emit({Op::number, 0, value});
  }

  void call(const Symbol& function) {
    expect("(");
    const bool any_number = function.op == Op::min || function.op == Op::max;
    const int wanted = operands_of(function.op);
    int count = 0;
    do {
      nested(&Parser::choice);
      if (++count >= wanted) emit({function.op});
    } while ((count < wanted || any_number) && take(","));
    if (count < wanted || take(",")) {
      throw error(std::string(function.text) + " takes " +
                  (wanted == 1 ? "one value" : "two values"));
    }
    expect(")");
  }

  std::string_view text_;
  const Scope* scope_;
  Sees kind_;
  std::size_t at_ = 0;
  int depth_ = 0;
  int stack_ = 0;
  Code code_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

bool sees(Sees kind, int variable) {
  if (kind == Sees::all) return true;
  if (kind == Sees::s) return variable == 10;
  return variable < (kind == Sees::place ? 4 : 10);
}

std::string variable_name(int variable) {
  return std::string(variable < 4 ? built_in[variable] : variables[variable - 4].first);
}

Code compile(std::string_view text, const Scope& scope, Sees kind) {
  return Parser(text, scope, kind).run();
}

bool is_free_name(std::string_view name) {
  return !name.empty() && !is_digit(name[0]) && std::ranges::all_of(name, is_name_part) &&
         std::ranges::count(built_in, name) + std::ranges::count(functions, name, &Symbol::text) ==
             0;
}

}  // namespace spillway::weno
