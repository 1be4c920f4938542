#include "weno/case/document.hpp"

#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <fstream>
#include <map>
#include <set>
#include <sstream>
#include <utility>

#include "weno/case/names.hpp"

namespace spillway::weno {
namespace {

std::string trimmed(const std::string& text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r\n") + 1 - first);
}

/// Text pasted from a web page has no-break spaces, which look like the others.
std::string with_plain_spaces(const std::string& text) {
  if (text.find('\0') != std::string::npos) return text;  // UTF-16, which the parser decodes.
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool no_break = text.compare(at, 2, "\u00A0") == 0;
    plain += no_break ? ' ' : text[at];
    at += no_break ? 1 : 0;
  }
  return plain;
}

/// A lone `!` is a tag too, which the parser reports as it does quotes. This gives it a name.
std::string with_named_tags(const std::string& text) {
  std::string named;
  for (const char c : text) {
    if (named.ends_with('!') && std::isspace(static_cast<unsigned char>(c)) != 0) named += '_';
    named += c;
  }
  return named;
}

// NOLINTBEGIN(misc-no-recursion): max_case_depth bounds it.

/// Copies YAML's graph into a tree. Aliases may repeat a node without end, so it counts.
class Copier {
 public:
  /// With no `file`, the text is an override's.
  explicit Copier(std::string file) : file_(std::move(file)) {}

  void parse(const std::string& text, Node& node) {
    try {
      // Asking for all documents at once never returns on some malformed text.
      std::istringstream stream(with_named_tags(text));
      YAML::Parser parser(stream);
      Scout scout(*this);
      parser.HandleNextDocument(scout);
      for (int i = 0; i < 16 && parser.HandleNextDocument(scout); ++i) {
        if (!scout.empty)
          throw UsageError(place(scout.start) + ": there is more after the end of the case");
      }
      copy(YAML::Load(text), node, 0);
    } catch (const YAML::DeepRecursion& error) {
      throw UsageError(place(error.mark) + ": " + too_deep());
    } catch (const YAML::Exception& error) {
      throw UsageError(
          place(error.mark) + ": this is not YAML (" + in_quotes(error.msg) +
          ").\nIndent with spaces, close every bracket, and put expressions in quotes.");
    }
  }

 private:
  /// Notes whether a document has content, and where it starts. Refuses tags: YAML takes the start
  /// of an expression such as `!inside + 1` for one, and drops it.
  struct Scout : YAML::EventHandler {
    using Style = YAML::EmitterStyle::value;
    using Text = const std::string&;
    const Copier* copier;
    YAML::Mark start;
    bool empty = true;

    explicit Scout(const Copier& its_copier) : copier(&its_copier) {}

    void check(const YAML::Mark& mark, Text tag) const {
      if (tag.size() <= 1) return;  // The parser's own marks for plain and for quoted text.
      for (const char* type : {"str", "int", "float", "bool", "null", "seq", "map", "merge"}) {
        if (tag == std::string("tag:yaml.org,2002:") + type) return;
      }
      throw UsageError(copier->place(mark) +
                       ": YAML reads a value that starts with ! as a tag.\nPut the expression in "
                       "quotes, as in \"!inside + 1\".");
    }

    void OnDocumentStart(const YAML::Mark& mark) override {
      start = mark;
      empty = true;
    }
    void OnDocumentEnd() override {}
    void OnNull(const YAML::Mark&, YAML::anchor_t) override {}
    void OnAlias(const YAML::Mark&, YAML::anchor_t) override {}
    void OnScalar(const YAML::Mark& mark, Text tag, YAML::anchor_t, Text) override {
      check(mark, tag);
      empty = false;
    }
    void OnSequenceStart(const YAML::Mark& mark, Text tag, YAML::anchor_t, Style) override {
      check(mark, tag);
    }
    void OnSequenceEnd() override {}
    void OnMapStart(const YAML::Mark& mark, Text tag, YAML::anchor_t, Style) override {
      check(mark, tag);
    }
    void OnMapEnd() override {}
  };

  static std::string too_deep() {
    return "it is nested past the limit of " + std::to_string(max_case_depth) + " levels";
  }

  [[nodiscard]] std::string place(const YAML::Mark& mark) const {
    return file_.empty() ? "--set" : file_ + ':' + std::to_string(std::max(mark.line, 0) + 1);
  }

  void count(const Node& node, int depth) {
    if (depth > max_case_depth) throw UsageError(node.place + ": " + too_deep());
    bytes_ += node.text.size() + node.path.size();
    if (++values_ > max_case_values || bytes_ > 8 * max_case_bytes) {
      throw UsageError(node.place + ": the case is past the limit of " +
                       std::to_string(max_case_values) +
                       " values, or of 8 MiB with its aliases written out");
    }
  }

  void copy(const YAML::Node& from, Node& to, int depth) {
    if (from.IsScalar()) {
      to.kind = Node::Kind::text;
      to.text = from.Scalar();
    }
    count(to, depth);
    if (from.IsSequence()) {
      to.kind = Node::Kind::list;
      for (const YAML::Node& item : from) {
        Node& added = to.add({}, Node::Kind::nothing);
        if (!item.IsNull()) added.place = place(item.Mark());
        copy(item, added, depth + 1);
      }
    }
    if (from.IsMap()) {
      to.kind = Node::Kind::map;
      std::set<std::string> taken;
      copy_entries(from, to, depth, taken);
    }
  }

  /// Copies the entries whose keys are not yet `taken`. A map's own entries so win over those that
  /// it merges with `<<`, and an earlier merge wins over a later one.
  void copy_entries(const YAML::Node& from, Node& to, int depth, std::set<std::string>& taken) {
    std::map<std::string, bool> wins;
    for (const auto& entry : from) {
      const std::string key = entry.first.IsScalar() ? entry.first.Scalar() : "";
      if (key.empty()) throw UsageError(place(entry.first.Mark()) + ": a key must be a name");
      if (!wins.emplace(key, taken.insert(key).second).second)
        throw add_entry(to, entry.first).error("this key is given twice");
    }
    for (const auto& entry : from) {
      const std::string& key = entry.first.Scalar();
      if (key == "<<") {
        merge(entry.second, to, depth + 1, taken, place(entry.first.Mark()));
      } else if (wins[key]) {
        copy(entry.second, add_entry(to, entry.first), depth + 1);
      } else {
        count(to, depth);
      }
    }
  }

  void merge(const YAML::Node& from, Node& to, int depth, std::set<std::string>& taken,
             const std::string& where) {
    count(to, depth);
    if (from.IsMap()) return copy_entries(from, to, depth, taken);
    if (!from.IsSequence()) throw UsageError(where + ": << merges a map, or a list of maps");
    for (const YAML::Node& item : from) merge(item, to, depth + 1, taken, where);
  }

  Node& add_entry(Node& map, const YAML::Node& key) const {
    Node& added = map.add(key.Scalar(), Node::Kind::nothing);
    added.place = place(key.Mark());
    return added;
  }

  std::string file_;
  int values_ = 0;
  std::size_t bytes_ = 0;
};

void emit(YAML::Emitter& out, const Node& node, int depth) {
  if (node.kind == Node::Kind::text) {
    const bool plain = node.text.find_first_of(" ?:,!") == std::string::npos;
    out << (plain ? YAML::Auto : YAML::DoubleQuoted) << node.text;
    return;
  }
  const bool list = node.kind == Node::Kind::list;
  if (list || depth > 1 || node.items.empty()) out << YAML::Flow;
  out << (list ? YAML::BeginSeq : YAML::BeginMap);
  for (const Node& item : node.items) {
    if (!list) out << YAML::Key << item.key << YAML::Value;
    emit(out, item, depth + 1);
  }
  out << (list ? YAML::EndSeq : YAML::EndMap);
}

// NOLINTEND(misc-no-recursion)

/// The entry or item of `node` that one part of an override's name means.
Node& descend(Node& node, const std::string& part, const std::string& assignment) {
  const auto refuse = [&](const std::string& why) {
    return UsageError("--set " + in_quotes(assignment) + ": " + why);
  };
  if (part.empty()) throw refuse("write it as in scheme.order=7");
  if (node.kind == Node::Kind::list) {
    std::size_t index = SIZE_MAX;
    const char* end = std::from_chars(part.data(), part.data() + part.size(), index).ptr;
    if (end != part.data() + part.size() || index >= node.items.size()) {
      throw refuse(node.path + " is a list of " + std::to_string(node.items.size()) +
                   ", numbered from 0");
    }
    return *std::next(node.items.begin(), static_cast<std::ptrdiff_t>(index));
  }
  if (node.kind == Node::Kind::text) throw refuse(node.path + " is one value; set it as a whole");
  node.kind = Node::Kind::map;
  if (Node* known = node.find(part)) return *known;
  Node& added = node.add(part, Node::Kind::nothing);
  added.place = "--set";
  return added;
}

}  // namespace

Node* Node::find(const std::string& name) {
  const auto found = std::ranges::find(items, name, &Node::key);
  return kind == Kind::map && found != items.end() ? &*found : nullptr;
}

Node& Node::add(const std::string& name, Kind its_kind, const std::string& its_text) {
  const std::string quoted = in_quotes(name);
  const std::string step = name.empty()
                               ? '[' + std::to_string(items.size()) + ']'
                               : (path.empty() ? "" : ".") + quoted.substr(1, quoted.size() - 2);
  return items.emplace_back(Node{its_kind, name, its_text, {}, place, path + step});
}

std::string read_text(const std::filesystem::path& path, std::size_t most_bytes) {
  const std::string label = '"' + path.string() + '"';
  std::ifstream file(path, std::ios::binary);
  std::string text(most_bytes + 1, '\0');
  if (file) file.read(text.data(), std::ssize(text));
  if (!file && !file.eof()) throw FileError("cannot read " + label + ": " + std::strerror(errno));
  if (!file.eof())
    throw FileError(label + " is past the limit of " + std::to_string(most_bytes >> 20U) +
                    " MiB for such a file");
  text.resize(file.gcount());
  return text;
}

Node parse_document(const std::string& text, const std::string& name) {
  Node root{.place = name + ":1"};
  std::string lines = with_plain_spaces(text);
  if (lines.find('\n') == std::string::npos) std::ranges::replace(lines, '\r', '\n');
  Copier(name).parse(lines, root);
  return root;
}

void apply_override(Node& root, const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  std::string name = equals == std::string::npos ? "" : trimmed(assignment.substr(0, equals));
  std::erase(name, ']');
  std::ranges::replace(name, '[', '.');
  if (std::ranges::count(name, '.') > max_case_depth) name.clear();
  const std::string value = trimmed(assignment.substr(equals + 1));
  Node* parent = nullptr;
  Node* node = &root;
  std::istringstream parts(name + '.');
  for (std::string part; std::getline(parts, part, '.');) {
    parent = std::exchange(node, &descend(*node, part, assignment));
  }
  if (value.empty() && parent != nullptr) {
    if (node->is_override() && node->kind == Node::Kind::nothing) {
      throw node->error("there is no such key to remove");
    }
    parent->items.remove_if([node](const Node& item) { return &item == node; });
    return;
  }
  *node = {Node::Kind::text, node->key, value, {}, "--set", node->path};
  if (value.find_first_of("[{\"'") == 0) Copier({}).parse(value, *node);
}

std::string to_yaml(const Node& root) {
  YAML::Emitter out;
  emit(out, root, 0);
  return std::string(out.c_str()) + '\n';
}

}  // namespace spillway::weno
