#pragma once

// From the text of an expression to code for the stack machine.

#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "weno/case/names.hpp"
#include "weno/numerics/expression.hpp"

namespace spillway::weno {

using Code = std::vector<Instruction>;

inline constexpr int max_nesting = 32;
inline constexpr std::size_t max_instructions = 4096;

/// Says what is wrong and at which character, but not in which file.
class BadExpression : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The variables that an expression may use.
enum class Sees : std::uint8_t { place, state, s, all };

[[nodiscard]] bool sees(Sees kind, int variable);
[[nodiscard]] std::string variable_name(int variable);

/// The named constants, which win over all names but those that `is_free_name` refuses. `code_of`
/// is called only with one of `names`.
struct Scope {
  Names names{};
  std::function<const Code&(const std::string&)> code_of{};
};

/// What does not depend on x, y, z or t is worked out now, so a constant is one instruction.
[[nodiscard]] Code compile(std::string_view text, const Scope& scope = {}, Sees kind = Sees::place);

/// True for a name that a constant may have: letters, digits and `_`, and not taken.
[[nodiscard]] bool is_free_name(std::string_view name);

}  // namespace spillway::weno
