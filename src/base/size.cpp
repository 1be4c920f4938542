#include "spillway/size.hpp"

#include <array>
#include <charconv>
#include <cmath>

#include "base/text.hpp"
#include "spillway/error.hpp"

namespace spillway {

Budget Budget::parse(std::string_view text) {
  const auto refuse = [&](std::string_view why) {
    return UsageError(fmt::format("\"{}\" {}", text, why));
  };
  constexpr std::string_view no_size = "is not a size. Write it as 512MiB, 2G, 1.5 GB or 80%.";
  const std::string_view trimmed = detail::trim(text);
  double number = 0;
  const auto [end, error] = std::from_chars(trimmed.begin(), trimmed.end(), number);
  if (error != std::errc{} || !std::isfinite(number)) throw refuse(no_size);
  if (number <= 0) throw refuse("is not more than zero.");

  const std::string unit = detail::lower_case(detail::trim({end, trimmed.end()}));
  if (unit == "%") {
    if (number > 100) throw refuse("is more than all there is.");
    Budget budget(0);
    budget.share_ = number / 100;
    return budget;
  }
  if (!unit.empty() && unit != "b") {
    const std::size_t power = std::string_view("kmgt").find(unit[0]);
    const std::string rest = unit.substr(1);
    if (power == std::string_view::npos ||
        (!rest.empty() && rest != "i" && rest != "ib" && rest != "b")) {
      throw refuse(no_size);
    }
    number *= std::pow(rest == "b" ? 1000.0 : 1024.0, static_cast<double>(power + 1));
  }
  if (number >= 0x1p60) throw refuse("is more than the limit of 1 EiB.");
  return static_cast<std::uint64_t>(std::llround(number));
}

std::uint64_t Budget::bytes_of(std::uint64_t available) const {
  return share_ > 0 ? static_cast<std::uint64_t>(share_ * static_cast<double>(available)) : bytes_;
}

std::string format_bytes(std::uint64_t bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto value = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; value >= 1024; ++unit) value /= 1024;
  return fmt::format("{:.{}g} {}", value, value >= 999.5 ? 4 : 3, units[unit]);
}

}  // namespace spillway
