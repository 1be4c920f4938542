#include <algorithm>
#include <array>

#include "spillway/detail/kernel/reducers.hpp"

namespace spillway::detail {

double ExactSum::result(std::span<const Word> words) {
  std::array<Word, ExactSum::words()> number{};
  std::copy_n(words.begin(), number.size(), number.begin());
  return rounded(number.data());
}

}  // namespace spillway::detail
