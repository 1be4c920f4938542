#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "spillway/detail/kernel/reducers.hpp"

namespace spillway::detail {
namespace {

using Digits = std::array<Word, ExactSum::digits>;

/// Leaves 32 bits in each digit but the last, which keeps the sign.
void carry(Digits& digits) {
  for (std::size_t i = 0; i + 1 < digits.size(); ++i) {
    digits[i + 1] += static_cast<Word>(static_cast<std::int64_t>(digits[i]) >> 32);
    digits[i] &= ExactSum::digit_mask;
  }
}

double nearest_double(const Digits& digits) {
  const auto bit = [&](int index) { return ((digits[index / 32] >> (index % 32)) & 1U) != 0; };
  int top = 32 * static_cast<int>(digits.size()) - 1;
  while (top > 0 && !bit(top)) --top;
  const int lowest = std::max(top - 52, 0);
  Word mantissa = 0;
  for (int index = top; index >= lowest; --index) mantissa = 2 * mantissa + (bit(index) ? 1 : 0);
  if (lowest > 0 && bit(lowest - 1)) {
    bool round_up = mantissa % 2 == 1;  // A tie goes to the even neighbour.
    for (int index = 0; index < lowest - 1; ++index) round_up = round_up || bit(index);
    if (round_up) ++mantissa;
  }
  return std::ldexp(static_cast<double>(mantissa), lowest - 1074);
}

}  // namespace

double ExactSum::result(std::span<const Word> words) {
  using Limits = std::numeric_limits<double>;
  const bool positive = words[positive_infinities] != 0;
  const bool negative = words[negative_infinities] != 0;
  if (words[nans] != 0 || (positive && negative)) return Limits::quiet_NaN();
  if (positive || negative) return positive ? Limits::infinity() : -Limits::infinity();

  Digits number{};
  std::copy_n(words.begin(), digits, number.begin());
  carry(number);
  if (static_cast<std::int64_t>(number.back()) >= 0) return nearest_double(number);
  for (Word& digit : number) digit = -digit;
  carry(number);
  return -nearest_double(number);
}

}  // namespace spillway::detail
