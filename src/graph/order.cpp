#include "graph/order.hpp"

#include <algorithm>
#include <unordered_map>

namespace spillway::detail {
namespace {

struct Node {
  std::vector<int> before;  ///< The records that must run first.
  int next_in_family = plan::none;
  bool wanted = false;
  bool placed = false;
};

std::vector<Node> dependencies(std::span<const Record> records) {
  struct Uses {
    int writer = plan::none;
    std::vector<int> readers;
  };
  std::unordered_map<const Version*, Uses> uses;
  std::unordered_map<const Family*, int> last;
  std::vector<Node> nodes(records.size());
  for (int j = 0; j < std::ssize(records); ++j) {
    std::vector<int>& before = nodes[j].before;
    if (const auto [known, added] = last.try_emplace(records[j].family.get(), j); !added) {
      nodes[known->second].next_in_family = j;
      before.push_back(std::exchange(known->second, j));
    }
    for (const Record::Use& use : records[j].uses) {
      if (use.output) uses[use.output.get()].writer = j;
      if (!use.input) continue;
      Uses& input = uses[use.input.get()];
      if (input.writer != plan::none) before.push_back(input.writer);
      if (use.output) before.insert(before.end(), input.readers.begin(), input.readers.end());
      input.readers.push_back(j);
    }
    std::erase(before, j);
  }
  return nodes;
}

}  // namespace

std::vector<int> order_by_family(std::span<const Record> records, const Outcome* wanted) {
  std::vector<Node> nodes = dependencies(records);
  for (auto j = static_cast<int>(records.size()) - 1; j >= 0 && wanted != nullptr; --j) {
    nodes[j].wanted = nodes[j].wanted || records[j].outcome.lock().get() == wanted;
    for (const int earlier : nodes[j].before) nodes[earlier].wanted |= nodes[j].wanted;
  }
  const auto placed = [&](int j) { return nodes[j].placed; };
  std::vector<int> order;
  for (const bool all : {false, true}) {
    // The first record that is left is always ready. Its family goes on for as long as it can.
    for (int first = 0; first < std::ssize(nodes); ++first) {
      if (nodes[first].placed || !(all || nodes[first].wanted)) continue;
      for (int j = first; j != plan::none && std::ranges::all_of(nodes[j].before, placed);
           j = nodes[j].next_in_family) {
        nodes[j].placed = true;
        order.push_back(j);
      }
    }
  }
  return order;
}

}  // namespace spillway::detail
