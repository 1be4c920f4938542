// SRM and SRMQ1: what to count, and how the counts become features in the order of the authors'
// extractor. They are rounded where it rounds them.

#include <algorithm>

#include "spillway/error.hpp"
#include "srm/counting.hpp"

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

class Spatial final : public Model {
 public:
  explicit Spatial(bool only_q1);

  Shape<2> open(Input& input) const override {
    if (!input.image) input.image = std::make_unique<images::Image>(input.file);
    const std::string name = '"' + input.file + '"';
    if (input.image->bits() != 8)
      throw FileError(name + " is a 16-bit image, and SRM is defined on 8 bits");
    if (std::min(input.image->shape()[0], input.image->shape()[1]) < 8)
      throw FileError(name + " is too small: SRM needs 8 x 8 pixels");
    return input.image->shape();
  }

  std::size_t fill(Input& input, const Part& part, std::byte* to) const override {
    input.image->read(part.cells, to);
    return part.cells.volume();
  }

  void count(const Worker& worker, const Input& /*input*/, const Part& part, const std::byte* from,
             std::uint32_t* counts) const override {
    count_runs(worker, part, std::span(scans_).subspan(part.first_scan, part.scans),
               reinterpret_cast<const std::uint8_t*>(from), counts);
  }

  void finish(const Input& input, const Counts& counts,
              std::vector<float>& features) const override;

 private:
  struct Source {
    std::size_t scan;  ///< Along rows; the one along columns follows it.
    std::size_t recipe;
  };

  void add(const std::string& name, Source source);

  std::vector<Scan> scans_;
  std::vector<Source> sources_;
};

Spatial::Spatial(bool only_q1)
    : Model({.cell_bytes = 1,
             .before = reach_before,
             .after = reach_after,
             .side = 128,
             .least_bytes = 64 * KiB}) {
  std::array<Source, 5> small_squares{};  // By step. They join those of the large squares.
  for (const Family family : {s1, s2, s3, s3x3, s5x5}) {
    for (int halves = 2; halves <= (only_q1 ? 2 : 4); halves += family == s1 ? 2 : 1) {
      const std::size_t scan = scans_.size();
      for (const bool along_rows : {true, false}) {
        scans_.push_back({family, along_rows, halves, counts()});
        add_scan(tuples * histograms_of(family));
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

void Spatial::add(const std::string& name, Source source) {
  const bool spam = recipes_of(scans_[source.scan].family)[source.recipe].is_spam();
  add_features(name, spam ? spam_bins : minmax_bins);
  sources_.push_back(source);
}

void Spatial::finish(const Input& input, const Counts& counts, std::vector<float>& features) const {
  const Shape<2>& image = input.image->shape();
  for (const auto& [scan, number] : sources_) {
    const Family family = scans_[scan].family;
    const Recipe& recipe = recipes_of(family)[number];
    const auto groups = static_cast<double>(4 - std::ranges::count(recipe.along_rows, 0));
    const auto rows = static_cast<double>(image[0] - 2 * margin_of(family));
    const auto columns = static_cast<double>(image[1] - 2 * margin_of(family));
    const auto shares_of = [&, first = scan](int histogram) {
      const int in_rows = scans_[first].first_count + histogram * tuples;
      const int in_columns = scans_[first + 1].first_count + histogram * tuples;
      Shares shares{};
      for (int t = 0; t < tuples; ++t) {
        shares[t] = static_cast<float>(counts[in_rows + t] / (groups * rows * (columns - 3)) +
                                       counts[in_columns + t] / (groups * (rows - 3) * columns));
      }
      return shares;
    };
    const int first = histograms_before(family, number);
    recipe.is_spam() ? add_spam(shares_of(first), features)
                     : add_minmax(shares_of(first), shares_of(first + 1), features);
  }
}

}  // namespace

std::unique_ptr<Model> spatial_model(bool only_q1) { return std::make_unique<Spatial>(only_q1); }

}  // namespace spillway::srm
