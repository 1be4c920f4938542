#pragma once

#include <array>
#include <cmath>
#include <string>
#include <string_view>
#include <vector>

namespace spillway::detail {

/// How the numbers in a file stand for others, by the conventions of NetCDF and CF.
struct Packing {
  /// The attributes that can have a say in it.
  static constexpr std::array<std::string_view, 8> names{
      "scale_factor",  "add_offset", "_Unsigned", "_FillValue",
      "missing_value", "valid_min",  "valid_max", "valid_range"};

  double scale = 1;
  double offset = 0;
  bool is_unsigned = false;  ///< Signed integers hold the bits of unsigned ones.
  std::vector<double> missing{};
  double least = -HUGE_VAL;  ///< Stored numbers below this are missing too.
  double most = HUGE_VAL;
  /// The names of the attributes that make a difference, for a message. Empty if none does.
  std::string causes{};
  std::string flaw{};  ///< Why the cells cannot be unpacked, if an attribute is malformed.

  /// False if every number stands for itself, once it is read with the right sign.
  [[nodiscard]] bool changes_numbers() const {
    return scale != 1 || offset != 0 || !missing.empty() || least > -HUGE_VAL || most < HUGE_VAL;
  }

  /// Not a number if the cell is missing.
  [[nodiscard]] double value_of(double stored) const {
    bool absent = stored < least || stored > most;
    for (const double mark : missing) absent = absent || stored == mark;
    if (absent) return std::nan("");
    return offset == 0 ? stored * scale : stored * scale + offset;  // Keeps the sign of a zero.
  }
};

}  // namespace spillway::detail
