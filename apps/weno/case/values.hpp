#pragma once

// Typed values from a document. All of these throw UsageError with the node's file, line and key.
// Defaults are written into the tree as they are used, so that it ends as the resolved case.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "weno/case/document.hpp"
#include "weno/case/parser.hpp"

namespace spillway::weno {

/// A map with known keys.
class Section {
 public:
  Section(Node& node, const Names& keys);

  [[nodiscard]] Node& node() const { return *node_; }
  [[nodiscard]] Node* find(const std::string& key) const { return node_->find(key); }
  [[nodiscard]] Node& required(const std::string& key) const;
  [[nodiscard]] Node& with_default(const std::string& key, const std::string& text) const;
  [[nodiscard]] Node& with_zeros(const std::string& key, int count) const;
  /// An empty one if it is missing.
  [[nodiscard]] Section section(const std::string& key, const Names& keys) const;

 private:
  Node* node_;
};

/// `wanted` says what it should be, as in "a number".
const std::string& text_in(const Node& node, const std::string& wanted);

/// The items of a list: exactly `count` of them, if that is given.
[[nodiscard]] std::vector<Node*> items_in(Node& node, const std::string& wanted,
                                          std::optional<std::size_t> count = {});

/// The position of its text among `names`, in either case.
[[nodiscard]] int choice_in(const Node& node, const Names& names);
[[nodiscard]] bool switch_in(const Node& node);

/// A name that `node` gives, and that may be part of a file's name or of a heading.
[[nodiscard]] std::string checked_name(const Node& node, const std::string& name);

class CaseFiles;

/// Numbers and expressions, over the case's named constants. An expression may also be a profile
/// from a file: `{file: ..., column: ..., at: ...}`.
class Calculator {
 public:
  /// Constants may use each other in any order. `gamma` stands for that node, unless it is one.
  Calculator(Node* constants, Node& gamma, CaseFiles& files);
  Calculator(const Calculator&) = delete;
  Calculator& operator=(const Calculator&) = delete;

  [[nodiscard]] double number(const Node& node);
  [[nodiscard]] double above(double bound, const Node& node);
  [[nodiscard]] double at_least(double bound, const Node& node);
  [[nodiscard]] std::int64_t whole(const Node& node, std::int64_t least, std::int64_t most);

  [[nodiscard]] Expression expression(Node& node, Sees kind = Sees::place);
  /// The same, but a constant must be above zero.
  [[nodiscard]] Expression positive(Node& node);
  /// A list of one expression for each axis.
  [[nodiscard]] std::array<Expression, 3> vector(Node& node, int axes, Sees kind = Sees::place);

  /// What the expressions so far refer to.
  [[nodiscard]] const Code& code() const { return code_; }

 private:
  struct Constant {
    Node* node;
    Code code{};
    bool begun = false;
  };

  Code compile_text(const Node& node, const std::string& wanted, Sees kind);
  Code compile_node(Node& node, Sees kind);
  Code compile_profile(Node& node, Sees kind);
  const Code& code_of(const std::string& name);

  std::map<std::string, Constant> constants_;
  CaseFiles* files_;
  Scope scope_;
  int depth_ = 0;
  Code code_;
  std::size_t operations_ = 0;  ///< The rest of the code is the profiles' numbers.
};

}  // namespace spillway::weno
