#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "spillway/save.hpp"

namespace spillway::detail {

/// `(4, 5)`, or `(4)`.
[[nodiscard]] std::string describe_tuple(const std::vector<std::int64_t>& numbers);

/// Says what is wrong if `index` picks no part of an array of `shape`, which `what` names.
[[nodiscard]] std::optional<std::string> flaw_of_index(const std::vector<std::int64_t>& index,
                                                       const std::vector<std::int64_t>& shape,
                                                       const std::string& what);

/// Keeps track of an array in a new file that is written part by part. A part is all the cells that
/// have one index on the leading axes, and the empty index stands for the whole.
class DatasetParts {
 public:
  /// The array is in C order from `offset` on. `label` stands for it in messages.
  DatasetParts(std::string label, const Element& element, std::vector<std::int64_t> shape,
               std::uint64_t offset)
      : label_(std::move(label)), element_(element), shape_(std::move(shape)), offset_(offset) {}

  /// Calls `write` with the offset of the part `index`, which then counts as written. Throws
  /// UsageError if there is no such part, if any of it has been written, or if `cells` do not fit
  /// it. They must have its shape, axes of one cell aside, or with `any_shape` just as many
  /// numbers.
  void fill(const std::vector<std::int64_t>& index, const PartCells& cells, bool any_shape,
            const std::function<void(std::uint64_t)>& write);

  /// Throws UsageError, which names the first part that has not been written.
  void require_complete() const;

 private:
  [[nodiscard]] std::string label_of(const std::vector<std::int64_t>& index) const;
  void require_unwritten(const std::vector<std::int64_t>& index) const;

  std::string label_;
  Element element_;
  std::vector<std::int64_t> shape_;
  std::uint64_t offset_;
  std::set<std::vector<std::int64_t>> written_;
};

}  // namespace spillway::detail
