#include "srm/features.hpp"

#include <algorithm>

namespace spillway::srm {
namespace {

constexpr int minmax_bins = 325;
constexpr int spam_bins = 169;

/// By a run's negation, as the counts of minima are.
using Shares = std::array<float, tuples>;

constexpr int negated(int run) { return tuples - 1 - run; }

constexpr auto reversed = [] {
  std::array<int, tuples> runs{};
  for (int t = 0; t < tuples; ++t)
    runs[t] = t % 5 * 125 + t / 5 % 5 * 25 + t / 25 % 5 * 5 + t / 125;
  return runs;
}();

void add_minmax(const Shares& minima, const Shares& maxima, std::vector<float>& features) {
  const auto both_of = [&](int run) { return minima[negated(run)] + maxima[negated(run)]; };
  for (int run = 0; run < tuples; ++run) {
    if (run < reversed[run]) features.push_back(both_of(run) + both_of(reversed[run]));
    if (run == reversed[run]) features.push_back(both_of(run));
  }
}

void add_spam(const Shares& shares, std::vector<float>& features) {
  features.push_back(shares[tuples / 2]);
  for (int run = 0; run < tuples / 2; ++run) {
    const int back = reversed[run];
    if (back < run || negated(back) < run) continue;
    float sum = shares[negated(run)] + shares[run];
    if (back != run && back != negated(run)) sum = (sum + shares[negated(back)]) + shares[back];
    features.push_back(sum);
  }
}

}  // namespace

Model::Model(bool only_q1) {
  int counts = 0;
  std::array<Source, 5> small_squares{};  // By step. They join those of the large squares.
  for (const Family family : {s1, s2, s3, s3x3, s5x5}) {
    for (int halves = 2; halves <= (only_q1 ? 2 : 4); halves += family == s1 ? 2 : 1) {
      const std::size_t scan = scans_.size();
      for (const bool along_rows : {true, false}) {
        scans_.push_back({family, along_rows, halves, counts});
        counts += tuples * histograms_of(family);
      }
      const std::string step = std::array{"_q1", "_q15", "_q2"}[halves - 2];
      for (std::size_t i = 0; i < recipes_of(family).size(); ++i) {
        const std::string recipe(recipes_of(family)[i].name);
        if (recipe != "spam11") {
          add(std::string(family_names[family]).append("_").append(recipe).append(step), {scan, i});
        } else if (family == s3x3) {
          small_squares[halves] = {scan, i};
        } else {
          for (const Source source : {small_squares[halves], {scan, i}})
            add("s35_spam11" + step, source);
        }
      }
    }
  }
}

void Model::add(const std::string& name, Source source) {
  if (submodels_.empty() || submodels_.back().name != name) {
    submodels_.push_back({name, submodels_.empty() ? 0 : length(), 0});
  }
  const bool spam = recipes_of(scans_[source.scan].family)[source.recipe].is_spam();
  submodels_.back().length += spam ? spam_bins : minmax_bins;
  sources_.push_back(source);
}

template <class Count>
std::vector<float> Model::features(const Shape<2>& image, const Count* counts) const {
  std::vector<float> features;
  features.reserve(length());
  for (const auto& [scan, number] : sources_) {
    const Family family = scans_[scan].family;
    const Recipe& recipe = recipes_of(family)[number];
    const auto groups = static_cast<double>(4 - std::ranges::count(recipe.along_rows, 0));
    const auto rows = static_cast<double>(image[0] - 2 * margin_of(family));
    const auto columns = static_cast<double>(image[1] - 2 * margin_of(family));
    const auto shares_of = [&, first = scan](int histogram) {
      const Count* in_rows = counts + scans_[first].first_count + histogram * tuples;
      const Count* in_columns = counts + scans_[first + 1].first_count + histogram * tuples;
      Shares shares{};
      for (int t = 0; t < tuples; ++t) {
        shares[t] = static_cast<float>(
            static_cast<double>(in_rows[t]) / (groups * rows * (columns - 3)) +
            static_cast<double>(in_columns[t]) / (groups * (rows - 3) * columns));
      }
      return shares;
    };
    const int first = histograms_before(family, number);
    recipe.is_spam() ? add_spam(shares_of(first), features)
                     : add_minmax(shares_of(first), shares_of(first + 1), features);
  }
  return features;
}

template std::vector<float> Model::features(const Shape<2>&, const std::uint32_t*) const;
template std::vector<float> Model::features(const Shape<2>&, const std::uint64_t*) const;

}  // namespace spillway::srm
