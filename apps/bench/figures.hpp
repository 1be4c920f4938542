#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "spillway/runtime.hpp"

namespace spillway::bench {

struct Target {
  double value = 0;
  bool at_most = false;
};

/// One measurement. With a baseline, its target is for the ratio of the two.
struct Figure {
  std::string name;
  double value = 0;
  std::string unit;
  std::string baseline_name{};
  std::optional<double> baseline{};
  std::optional<Target> target{};
  std::string note{};

  [[nodiscard]] std::optional<bool> met() const;
};

class Figures {
 public:
  /// Also says it on standard error, since a whole run takes minutes.
  void add(const Figure& figure);
  void skip(const std::string& part, const std::string& why);

  void print_table(std::ostream& out, const RankInfo& machine) const;
  void print_json(std::ostream& out, const RankInfo& machine) const;

  bool silent = false;

 private:
  std::vector<Figure> figures_;
  std::vector<std::pair<std::string, std::string>> skipped_;
};

/// Three significant digits, or all before the point.
[[nodiscard]] std::string rounded(double value);

}  // namespace spillway::bench
