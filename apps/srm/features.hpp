#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "spillway/shape.hpp"
#include "srm/model.hpp"

namespace spillway::srm {

struct Submodel {
  std::string name;
  int offset = 0;
  int length = 0;
};

/// What to count, and how the counts become features in the order of the authors' extractor.
class Model {
 public:
  /// SRMQ1 has only the smallest step of each family.
  explicit Model(bool only_q1);

  [[nodiscard]] std::span<const Scan> scans() const { return scans_; }
  [[nodiscard]] std::span<const Submodel> submodels() const { return submodels_; }
  [[nodiscard]] int length() const { return submodels_.back().offset + submodels_.back().length; }

  /// From the counts of all scans of a whole image. It rounds where that extractor does.
  template <class Count>
  [[nodiscard]] std::vector<float> features(const Shape<2>& image, const Count* counts) const;

 private:
  struct Source {
    std::size_t scan;  ///< Along rows; the one along columns follows it.
    std::size_t recipe;
  };

  void add(const std::string& name, Source source);

  std::vector<Scan> scans_;
  std::vector<Source> sources_;
  std::vector<Submodel> submodels_;
};

}  // namespace spillway::srm
