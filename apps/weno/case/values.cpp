#include "weno/case/values.hpp"

#include <strings.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "weno/case/columns.hpp"

namespace spillway::weno {
namespace {

constexpr std::size_t max_constants = 256;
constexpr std::size_t max_case_instructions = 65'536;
constexpr std::size_t max_profile_rows = 65'536;

UsageError wrong_type(const Node& node, const std::string& wanted) {
  std::string found = "nothing";
  if (node.kind == Node::Kind::text) found = in_quotes(node.text);
  if (node.kind == Node::Kind::list) found = "a list of " + std::to_string(node.items.size());
  if (node.kind == Node::Kind::map) found = "a map";
  return node.error("expected " + wanted + ", but found " + found);
}

}  // namespace

Section::Section(Node& node, const Names& keys) : node_(&node) {
  if (node.kind == Node::Kind::nothing) node.kind = Node::Kind::map;
  if (node.kind != Node::Kind::map) throw wrong_type(node, "a map, as in {" + keys[0] + ": ...}");
  for (const Node& entry : node.items) {
    if (std::ranges::count(keys, entry.key) > 0) continue;
    const bool fragment = entry.kind == Node::Kind::nothing &&
                          entry.key.find_first_of(":()0123456789") != std::string::npos;
    throw entry.error(
        unknown("key", entry.key, keys) +
        (fragment ? "\nPut a blank after each colon, and quotes round a value with a comma." : ""));
  }
}

Node& Section::required(const std::string& key) const {
  if (Node* found = find(key)) return *found;
  throw node_->error("the key \"" + key + "\" is missing");
}

Node& Section::with_default(const std::string& key, const std::string& text) const {
  Node* found = find(key);
  return found != nullptr ? *found : node_->add(key, Node::Kind::text, text);
}

Node& Section::with_zeros(const std::string& key, int count) const {
  if (Node* found = find(key)) return *found;
  Node& list = node_->add(key, Node::Kind::list);
  for (int i = 0; i < count; ++i) list.add({}, Node::Kind::text, "0");
  return list;
}

Section Section::section(const std::string& key, const Names& keys) const {
  Node* found = find(key);
  return {found != nullptr ? *found : node_->add(key, Node::Kind::map), keys};
}

const std::string& text_in(const Node& node, const std::string& wanted) {
  if (node.kind != Node::Kind::text) throw wrong_type(node, wanted);
  return node.text;
}

std::vector<Node*> items_in(Node& node, const std::string& wanted,
                            std::optional<std::size_t> count) {
  if (node.kind != Node::Kind::list || node.items.size() != count.value_or(node.items.size())) {
    throw wrong_type(node, wanted);
  }
  std::vector<Node*> items;
  for (Node& item : node.items) items.push_back(&item);
  return items;
}

int choice_in(const Node& node, const Names& names) {
  const std::string wanted = "a name such as " + names[0];
  const std::string& text = text_in(node, wanted);
  for (int i = 0; i < std::ssize(names); ++i) {
    if (text.size() == names[i].size() && strcasecmp(text.c_str(), names[i].c_str()) == 0) return i;
  }
  throw node.error(unknown("value", text, names));
}

bool switch_in(const Node& node) {
  return choice_in(node, {"true", "false", "yes", "no", "on", "off"}) % 2 == 0;
}

std::string checked_name(const Node& node, const std::string& name) {
  const auto is_plain = [](unsigned char c) {
    return (c < 128 && std::isalnum(c) != 0) || c == '_' || c == '-';
  };
  if (name.empty() || name.size() > 64 || name[0] == '-' || !std::ranges::all_of(name, is_plain))
    throw node.error("a name has up to 64 letters, digits, _ and -, and does not start with -");
  return name;
}

Calculator::Calculator(Node* constants, Node& gamma, CaseFiles& files) : files_(&files) {
  if (constants != nullptr && constants->kind != Node::Kind::nothing) {
    if (constants->kind != Node::Kind::map || constants->items.size() > max_constants) {
      throw wrong_type(*constants, "a map of up to 256 names, as in {mach: 0.1}");
    }
    for (Node& entry : constants->items) {
      if (!is_free_name(entry.key)) {
        throw entry.error(
            "a constant's name has letters, digits and _, starts with no digit, and "
            "is not x, y, z, t, pi or a function's");
      }
      constants_.emplace(entry.key, Constant{&entry});
    }
  }
  constants_.emplace("gamma", Constant{&gamma});
  for (const auto& [name, constant] : constants_) scope_.names.push_back(name);
  scope_.code_of = std::bind_front(&Calculator::code_of, this);
  for (const std::string& name : scope_.names) code_of(name);
}

Code Calculator::compile_text(const Node& node, const std::string& wanted, Sees kind) {
  try {
    Code code = compile(text_in(node, wanted), scope_, kind);
    if (code.back().op == Op::number && !std::isfinite(code.back().number)) {
      throw node.error(in_quotes(node.text) + " is not a finite number");
    }
    return code;
  } catch (const BadExpression& error) {
    throw node.error("expected " + wanted + ", but " + error.what());
  }
}

Code Calculator::compile_node(Node& node, Sees kind) {
  if (node.kind == Node::Kind::map && node.find("file") != nullptr)
    return compile_profile(node, kind);
  return compile_text(node, "a number or an expression", kind);
}

Code Calculator::compile_profile(Node& node, Sees kind) {
  const Section section(node, {"file", "dataset", "column", "at"});
  auto [headings, columns] = files_->read(files_->named(section));
  if (columns.size() < 2 || columns[0].size() < 2)
    throw node.error("a profile needs two rows or more, with its places in the first column");
  for (const Names& row : headings) {
    if (row[0].size() == 1 && std::string_view("xyzt").find(row[0]) < 4)
      std::ignore = section.with_default("at", row[0]);
  }
  if (columns.size() == 2) std::ignore = section.with_default("column", "2");
  const Node& column = section.required("column");
  const std::string& name = text_in(column, "a heading or a number");
  Names all;
  for (const Names& row : headings | std::views::reverse)
    all.insert(all.end(), row.begin(), row.end());
  auto chosen = std::ranges::find(all, name) - all.begin();
  if (chosen == std::ssize(all)) {
    if (name.find_first_not_of("0123456789") != std::string::npos)
      throw column.error(all.empty() ? "the file has no headings, so give the column's number"
                                     : unknown("column", name, all));
    chosen = whole(column, 1, std::ssize(columns)) - 1;
  }
  chosen %= std::ssize(columns);
  Code code = compile_text(section.required("at"), "an expression", kind);

  if (columns[0][0] > columns[0][1]) std::ranges::for_each(columns, std::ranges::reverse);
  const std::vector<double>& places = columns[0];
  if (const auto stop = std::ranges::adjacent_find(places, std::greater_equal());
      stop != places.end())
    throw node.error("a profile's first column must rise or fall throughout, but does not after " +
                     text_of(*stop));
  if ((code_.size() - operations_) / 2 + places.size() > max_profile_rows)
    throw node.error("the case's profiles are past the limit of 65,536 rows in all");
  code.push_back({Op::look_up, static_cast<int>(code_.size()), static_cast<double>(places.size())});
  for (std::size_t row = 0; row < places.size(); ++row)
    code_.insert(code_.end(),
                 {{Op::number, 0, places[row]}, {Op::number, 0, columns[chosen][row]}});
  return code;
}

const Code& Calculator::code_of(const std::string& name) {
  Constant& constant = constants_.at(name);
  if (!constant.code.empty()) return constant.code;
  if (constant.begun) throw constant.node->error("this constant depends on itself");
  if (++depth_ > max_nesting) {
    throw constant.node->error("constants depend on each other past the limit of " +
                               std::to_string(max_nesting) + " levels");
  }
  constant.begun = true;
  constant.code = compile_node(*constant.node, Sees::all);
  --depth_;
  return constant.code;
}

double Calculator::number(const Node& node) {
  const Code code = compile_text(node, "a number", Sees::place);
  if (code.back().op != Op::number) throw node.error("this number cannot depend on x, y, z or t");
  return code.back().number;
}

double Calculator::above(double bound, const Node& node) {
  const double value = number(node);
  if (value > bound) return value;
  throw node.error("it must be above " + text_of(bound) + ", but is " + text_of(value));
}

double Calculator::at_least(double bound, const Node& node) {
  const double value = number(node);
  if (value >= bound) return value;
  throw node.error("it must be " + text_of(bound) + " or more, but is " + text_of(value));
}

std::int64_t Calculator::whole(const Node& node, std::int64_t least, std::int64_t most) {
  const double value = number(node);
  if (value != std::floor(value) || value < static_cast<double>(least) ||
      value > static_cast<double>(most)) {
    throw wrong_type(
        node, "a whole number from " + std::to_string(least) + " to " + std::to_string(most));
  }
  return static_cast<std::int64_t>(value);
}

Expression Calculator::expression(Node& node, Sees kind) {
  const Code code = compile_node(node, kind);
  if (code.back().op == Op::number) return {code.back().number};
  for (const Instruction& each : code) {
    if (each.op != Op::variable || sees(kind, each.variable)) continue;
    throw node.error("it depends on " + variable_name(each.variable) + ", but may use only " +
                     (kind == Sees::s ? "s" : "x, y, z and t") +
                     (kind == Sees::state ? ", and the state" : ""));
  }
  operations_ += code.size();
  if (operations_ > max_case_instructions) {
    throw node.error("the case's expressions are past the limit of 65,536 operations");
  }
  code_.insert(code_.end(), code.begin(), code.end());
  return {0, static_cast<int>(code_.size() - code.size()), static_cast<int>(code.size())};
}

Expression Calculator::positive(Node& node) {
  const Expression value = expression(node);
  return value.count > 0 ? value : Expression{above(0, node)};
}

std::array<Expression, 3> Calculator::vector(Node& node, int axes, Sees kind) {
  std::array<Expression, 3> components{};
  const auto items =
      items_in(node, "a list of " + std::to_string(axes) + ", one for each axis", axes);
  for (int axis = 0; axis < axes; ++axis) components[axis] = expression(*items[axis], kind);
  return components;
}

}  // namespace spillway::weno
