#include "io/dataset_parts.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "io/array_file.hpp"
#include "spillway/error.hpp"

namespace spillway::detail {

std::string describe_tuple(const std::vector<std::int64_t>& numbers) {
  std::string text;
  for (const std::int64_t number : numbers) {
    text += fmt::format("{}{}", text.empty() ? "" : ", ", number);
  }
  return '(' + text + ')';
}

std::optional<std::string> flaw_of_index(const std::vector<std::int64_t>& index,
                                         const std::vector<std::int64_t>& shape,
                                         const std::string& what) {
  std::string flaw = index.size() > shape.size() ? "it has too many numbers" : "";
  for (std::size_t axis = 0; flaw.empty() && axis < index.size(); ++axis) {
    if (index[axis] >= 0 && index[axis] < shape[axis]) continue;
    flaw = fmt::format("on axis {} it must be at least 0 and less than {}", axis, shape[axis]);
  }
  if (flaw.empty()) return std::nullopt;
  return fmt::format("the index {} is outside {}, whose shape is {}: {}", describe_tuple(index),
                     what, describe_tuple(shape), flaw);
}

std::string DatasetParts::label_of(const std::vector<std::int64_t>& index) const {
  return index.empty() ? label_ : fmt::format("the part {} of {}", describe_tuple(index), label_);
}

/// Two parts overlap if the index of one starts with that of the other. Those are neighbours in the
/// set.
void DatasetParts::require_unwritten(const std::vector<std::int64_t>& index) const {
  const auto check = [&](const auto& larger_part, const auto& part) {
    if (std::ranges::mismatch(larger_part, part).in1 != larger_part.end()) return;
    throw UsageError(label_of(part) + " is written twice");
  };
  const auto next = written_.lower_bound(index);
  if (next != written_.end()) check(index, *next);
  if (next != written_.begin()) check(*std::prev(next), index);
}

void DatasetParts::fill(const std::vector<std::int64_t>& index, const PartCells& cells,
                        bool any_shape, const std::function<void(std::uint64_t)>& write) {
  if (const auto flaw = flaw_of_index(index, shape_, label_)) throw UsageError(*flaw);
  require_unwritten(index);
  std::vector<std::int64_t> wanted(shape_.begin() + std::ssize(index), shape_.end());
  const std::uint64_t bytes = array_bytes(wanted, element_.size).value_or(0);
  const std::uint64_t given_bytes = array_bytes(cells.shape, cells.cell.size).value_or(0);
  const Element& number = cells.numbers.element;
  if ((element_ != cells.cell && element_ != number) || (any_shape && bytes != given_bytes)) {
    throw UsageError(fmt::format("{} takes {} values of {}, but the array has {} of {}",
                                 label_of(index), bytes / element_.size, element_.name(),
                                 given_bytes / number.size, number.name()));
  }
  std::vector<std::int64_t> given = cells.shape;
  if (element_ != cells.cell) given.push_back(static_cast<std::int64_t>(cells.numbers.count));
  const auto long_axes = [](std::vector<std::int64_t> shape) {
    std::erase(shape, 1);
    return shape;
  };
  if (!any_shape && long_axes(wanted) != long_axes(given)) {
    throw UsageError(fmt::format("{} has the shape {}, but the array has {}", label_of(index),
                                 describe_tuple(wanted), describe_tuple(given)));
  }
  std::uint64_t parts_before = 0;
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    parts_before = parts_before * shape_[axis] + index[axis];
  }
  write(offset_ + parts_before * bytes);
  written_.insert(index);
}

void DatasetParts::require_complete() const {
  if (std::ranges::count(shape_, 0) > 0) return;
  std::vector<std::int64_t> next;  // The part after those so far, without its trailing zeros.
  std::size_t depth = 0;
  for (const std::vector<std::int64_t>& index : written_) {
    depth = std::max(next.size(), index.size());
    next.resize(depth);
    if (next != index) break;
    while (!next.empty() && ++next.back() == shape_[next.size() - 1]) next.pop_back();
    if (next.empty()) return;
  }
  next.resize(depth);
  throw UsageError(label_of(next) + " has not been written");
}

}  // namespace spillway::detail
