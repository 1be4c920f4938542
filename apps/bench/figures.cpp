#include "bench/figures.hpp"

#include <cmath>
#include <iomanip>
#include <iostream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "common/table.hpp"

namespace spillway::bench {
namespace {

std::string ratio_text(double ratio) {
  return ratio < 2 ? rounded(100 * ratio) + '%' : rounded(ratio) + 'x';
}

std::vector<std::string> row_of(const Figure& figure) {
  std::vector<std::string> row{figure.name, rounded(figure.value) + ' ' + figure.unit, "", "", "",
                               figure.note};
  if (figure.baseline) {
    row[2] = rounded(*figure.baseline) + ' ' + figure.baseline_name;
    row[3] = ratio_text(figure.value / *figure.baseline);
  }
  if (figure.target) {
    const double goal = figure.target->value;
    row[4] = (figure.target->at_most ? "<= " : ">= ") +
             (figure.baseline ? ratio_text(goal) : rounded(goal)) +
             (figure.met() == true ? " met" : " MISSED");
  }
  return row;
}

}  // namespace

std::string rounded(double value) {
  std::ostringstream text;
  if (std::abs(value) >= 100) {
    text << std::llround(value);
  } else {
    text << std::setprecision(3) << value;
  }
  return text.str();
}

std::optional<bool> Figure::met() const {
  if (!target) return std::nullopt;
  const double reached = value / baseline.value_or(1);
  return target->at_most ? reached <= target->value : reached >= target->value;
}

void Figures::add(const Figure& figure) {
  if (!silent) std::cerr << figure.name + ": " + rounded(figure.value) + ' ' + figure.unit + '\n';
  figures_.push_back(figure);
}

void Figures::skip(const std::string& part, const std::string& why) {
  skipped_.emplace_back(part, why);
}

void Figures::print_table(std::ostream& out, const RankInfo& machine) const {
  out << machine.device_name << ", " << machine.threads << " threads\n\n";
  apps::Table table{{"measure", "reached", "beside", "ratio", "target", "note"}};
  for (const Figure& figure : figures_) table.push_back(row_of(figure));
  apps::print_table(out, table);
  for (const auto& [part, why] : skipped_) out << "skipped " << part << ": " << why << '\n';
}

void Figures::print_json(std::ostream& out, const RankInfo& machine) const {
  using Json = nlohmann::ordered_json;
  Json all{{"version", 1},
           {"device", machine.device == DeviceKind::cuda ? "cuda" : "cpu"},
           {"device_name", machine.device_name},
           {"threads", machine.threads},
           {"figures", Json::array()},
           {"skipped", Json::object()}};
  for (const Figure& figure : figures_) {
    Json entry{{"name", figure.name}, {"value", figure.value}, {"unit", figure.unit}};
    if (figure.baseline) {
      entry["baseline"] = {{"name", figure.baseline_name}, {"value", *figure.baseline}};
      entry["ratio"] = figure.value / *figure.baseline;
    }
    if (figure.target) {
      entry["target"] = {{figure.target->at_most ? "at_most" : "at_least", figure.target->value},
                         {"met", figure.met() == true}};
    }
    if (!figure.note.empty()) entry["note"] = figure.note;
    all["figures"].push_back(entry);
  }
  for (const auto& [part, why] : skipped_) all["skipped"][part] = why;
  out << all.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

}  // namespace spillway::bench
