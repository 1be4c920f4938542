#pragma once

#include <cstdint>
#include <span>

#include "srm/model.hpp"
#include "srm/recipes.hpp"

namespace spillway::srm {

/// A run belongs to the part of an image that has its first pixel, and reaches so far around that.
inline constexpr int reach_before = 2;
inline constexpr int reach_after = 5;

/// Adds the runs of `part.cells` to the histograms of some scans that follow each other.
void count_runs(const Worker& worker, const Part& part, std::span<const Scan> scans,
                const std::uint8_t* pixels, std::uint32_t* counts);

/// The same on the CPU device, in a way that pays for all but tiny parts.
void count_joint_runs(const Worker& worker, const Part& part, std::span<const Scan> scans,
                      const std::uint8_t* pixels, std::uint32_t* counts);

}  // namespace spillway::srm
