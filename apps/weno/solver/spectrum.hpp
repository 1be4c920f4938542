#pragma once

#include <array>
#include <vector>

#include "weno/case/case.hpp"

namespace spillway::weno {

/// What a spectrum is taken of.
inline constexpr std::array spectrum_names{"density", "u", "v", "w", "pressure", "temperature"};

/// For each wave number from 0 to half the cells, the part of the mean square of each quantity that
/// it holds. `states` are those of the spectrum's cells, with x running fastest.
[[nodiscard]] std::vector<double> powers_of(const Spectrum& spectrum, const Physics& physics,
                                            const std::vector<State<double>>& states);

}  // namespace spillway::weno
