#pragma once

// What the planner is told of a machine, real or from the catalogue.

#include "cluster/setup.hpp"

namespace spillway::detail {

/// The share of a GPU's free memory that a rank takes unless told otherwise.
inline constexpr double gpu_share = 0.92;

[[nodiscard]] plan::Machine machine_of(const Setup& setup, const DeviceFacts& facts);

/// Puts measured rates, in bytes a second, in the place of the catalogue's.
void expect_rates(Setup& setup, double bus_rate, double mpi_rate);

/// Throws UsageError unless the weights, if any, suit so many ranks.
void check_weights(const Options& options, int ranks);

/// For a dry run on a card from the catalogue. It does not depend on this machine.
[[nodiscard]] Setup set_up_for_card(const Options& given, const DryRun& dry_run);

}  // namespace spillway::detail
